from selectolax.lexbor import LexborHTMLParser

from builder.admin.display import url_of
from builder.models import Agent
from runtime.console import indexing
from runtime.engine import traces
from runtime.engine.records import Failure, Handoff, Source, Text, ToolUse, Usage
from runtime.models import Turn
from tests.admin.pages import submit


def listed(client, **query):
    return set(client.get("/admin/runtime/conversation/", query).context["cl"].result_list)


def test_the_list_leaves_out_the_wizard_and_silent_conversations(builder, greeter, converse):
    written, silent = converse(greeter), converse(greeter, title="")
    wizard = converse(Agent.objects.get(shipped=True))
    assert (listed(builder), listed(builder, silent="yes")) == ({written}, {silent})
    assert builder.get(url_of(wizard)).status_code == 404


def test_conversations_are_found_by_agent_and_by_a_members_name(builder, member, deploy, converse):
    first, second = deploy("First"), deploy("Second")
    own = converse(first, {"input": "hi"}, channel="member", user=member.pk, turns_finished=1)
    other = converse(second, {"input": "hi"}, user=member.pk, turns_finished=1)
    indexing.catch_up(60)
    assert (listed(builder, q="member"), listed(builder, agent="second")) == ({own}, {other})


def test_the_link_from_an_agent_without_conversations_shows_no_others(builder, deploy, converse):
    converse(deploy("First"))
    assert listed(builder, agent=deploy("Second").slug) == set()


def test_a_transcript_shows_what_happened_as_text_and_nothing_internal(builder, greeter, converse):
    parts = [ToolUse("1", "calculator", {"expression": "17*23"}, "391", "done"), Text("<b>It is 391</b>")]
    answered = {"input": "<script>x</script>", "messages": parts, "actions": ["greet"], "usage": Usage(30, 4, 34)}
    failed = {"input": "again", "status": "failed", "error": Failure("timeout", "The model stayed silent.")}
    state = '{"properties": {"city": "Graz"}, "secrets": {"pin": "SEALED"}}'
    conversation = converse(greeter, answered, failed, state=state)
    Turn.objects.update(request="SEALED", journal="SEALED")
    page = builder.get(url_of(conversation)).text
    for shown in (
        "&lt;script&gt;x",
        "&lt;b&gt;It is 391",
        "17*23",
        "34 tokens",
        "greet",
        "stayed silent",
        "Graz",
    ):
        assert shown in page
    assert "SEALED" not in page


def test_a_long_transcript_is_paged_and_can_be_deleted(builder, greeter, converse, django_assert_max_num_queries):
    conversation = converse(greeter, *({"input": f"message {number}."} for number in range(60)))
    with django_assert_max_num_queries(12):
        page = builder.get(url_of(conversation), {"page": 2}).text
    assert "message 50." in page and "message 49." not in page
    submit(builder, f"/admin/runtime/conversation/{conversation.pk}/delete/")
    assert not Turn.objects.exists()


def test_a_transcript_shows_who_said_what_with_internal_messages_in_their_place(builder, greeter, converse):
    parts = [Handoff("billing", "Billing desk", sender="Greeter"), Text("Last.", sender="Billing desk", tokens=1234)]
    turn = {"input": "hi", "messages": parts, "sources": [Source("Handbook", excerpt="<i>Rule 7")]}
    conversation = converse(greeter, turn | {"outputs": {"booking": "B-17"}})
    aside = {"at": 1, "message": Text("Backstage.", sender="Checker", internal=True)}
    Turn.objects.update(trace=traces.pack([{"kind": "internal", **aside}]))
    page = builder.get(url_of(conversation)).text
    expected = ["Handed over to Billing desk", "Checker", "Internal", "Backstage.", "Billing desk · 1,234 tokens"]
    expected += ["Last.", "Handbook", "&lt;i&gt;Rule 7", "B-17"]
    assert sorted(expected, key=page.index) == expected


def test_a_tools_arguments_and_result_read_as_facts(builder, greeter, converse):
    result = '{"refund_id": "<i>7", "total": 19.90, "items": [{"paid": false}, 0]}'
    used = ToolUse("1", "refund", {"order_number": "A-1"}, result, "done")
    conversation = converse(greeter, {"input": "Refund it", "messages": [used]})
    fold = LexborHTMLParser(builder.get(url_of(conversation)).text).css_first(".ap-turn details")
    words = "Tool: refund Asked Order number A-1 Answered Refund id <i>7 Total 19.90 Items Paid false 0"
    assert " ".join(fold.text(separator=" ").split()) == words


def test_arguments_too_deep_to_outline_are_shown_as_they_came(builder, greeter, converse):
    arguments = "core"
    for _ in range(400):
        arguments = {"a": arguments}
    conversation = converse(greeter, {"input": "Go", "messages": [ToolUse("1", "refund", arguments, "ok", "done")]})
    asked = LexborHTMLParser(builder.get(url_of(conversation)).text).css_first(".ap-well")
    assert asked.text() == '{"a": ' * 400 + '"core"' + "}" * 400
