import pytest
from django.utils import timezone

from builder.models import TRIAL, Deployment
from builder.registry import built_in_tools
from runtime.models import Conversation, FollowUp, Notice, Takeover
from tests.staff.desk import ASK, act, updates
from tests.support import shop as shopping
from tests.support.acting import ended, listed, paused
from tests.support.chat_page import call
from tests.support.notices import deliver
from tests.support.servers import eventually


def said(chat):
    return [(turn["input"], turn["staff"], turn["text"], turn["takeover"]) for turn in chat.turns()]


def test_a_person_answers_and_afterwards_the_model_knows_what_was_said(support, visitor, api, model, tell, mailbox):
    support(history=2)
    tell("team@example.com")
    chat = visitor.start("support")
    assert chat.say(ASK)["takeover"] == "waiting"
    deliver()
    assert f"/admin/inbox/live/{chat.id}/" in mailbox[0].get_content()
    model.forget()
    chat.say("It is order 7.")
    assert act(api, chat, "staff-messages", text="Refunded: 12 euros.", name="Ann").status_code == 201
    chat.say("Thanks", "Really")
    assert chat.send("Really", retry=True).status_code == 409
    assert (model.requests(), updates(chat)["takeover"]) == ([], "active")
    assert [act(api, chat, "hand-back").status_code for _ in range(2)] == [204, 409]
    assert said(chat)[2:] == [
        ("It is order 7.", None, "", "waiting"),
        ("", "Ann", "", "active"),
        ("", "Ann", "Refunded: 12 euros.", "active"),
        ("Thanks", None, "", "active"),
        ("Really", None, "", "active"),
        ("", None, "", "ended"),
    ]
    assert chat.say("How much was it?")["text"]
    *_, first, answer, thanks, back, last = model.requests()[0]["messages"]
    assert [each["role"] for each in (first, answer, thanks, back, last)] == [*["user", "assistant"] * 2, "user"]
    assert (first["content"], thanks["content"]) == ("It is order 7.", "Thanks\n\nReally")
    assert answer["content"] == "(Ann, a member of staff, wrote:) Refunded: 12 euros."
    [takeover] = listed(api, "takeovers")
    assert (takeover["status"], takeover["reason"]) == ("ended", "Wants a refund")


def test_a_rule_calls_a_person_with_no_model(deploy, api):
    rule = {"name": "Help", "conditions": [{"type": "inputmatcher", "expressions": "*"}], "actions": "HUMAN_TAKEOVER"}
    deploy(packages=[{"steps": [{"type": "rules", "groups": [{"rules": [rule]}]}]}])
    chat = api.start("support")
    chat.say("Help!", "Anybody?")
    assert [(each["status"], each["reason"]) for each in listed(api, "takeovers")] == [("waiting", "Help!")]


def test_the_tools_are_given_only_by_name(deploy, connection, api):
    assert len(built_in_tools()) == 8
    deploy(tools=["calculator"])
    assert api.start("support").say(ASK)["takeover"] is None
    deploy(tools=[{"name": "request_human", "description": "The builder's own.", "mock": {"result": "ok"}}])
    assert api.start("support").say(call("request_human"))["takeover"] is None


def test_a_waiting_client_gets_staffs_message_and_a_repeat_is_stored_once(support, api, pool):
    support()
    chat = api.start("support")
    act(api, chat, "take-over")
    waiting = pool.submit(updates, chat, after=1, wait=20)
    key = {"Idempotency-Key": "k"}
    assert [act(api, chat, "staff-messages", key, text=text).status_code for text in "aab"] == [201, 201, 422]
    assert [(turn["staff"], turn["text"]) for turn in waiting.result()["turns"]] == [("Our team", "a")]
    assert updates(chat, after=2) == {"status": "open", "takeover": "active", "turns": []}
    assert api.get(f"{chat.path}/updates/?after=x").json()["error"]["message"].startswith("after: must be")


def test_messages_of_both_sides_keep_their_order_under_a_race(support, api, key, client_at, pool):
    support()
    chat = api.start("support")
    chat.say(ASK)
    users = pool.submit(lambda: [chat.say(f"user {number}") for number in range(15)])
    for number in range(15):
        assert act(client_at(key), chat, "staff-messages", text=f"staff {number}").status_code == 201
    users.result()
    turns = updates(chat, after=1)["turns"]
    assert [turn["number"] for turn in turns] == list(range(2, 33))
    assert [turn["input"] for turn in turns if turn["input"]] == [f"user {number}" for number in range(15)]
    assert [turn["text"] for turn in turns if turn["text"]] == [f"staff {number}" for number in range(15)]


def test_taking_over_withdraws_an_approval_and_the_conversation_goes_on(refunds, api, shop):
    refunds(approval="staff")
    paused(chat := api.start("support"), shopping.call("A-1"))
    act(api, chat, "staff-messages", text="I will do that by hand.")
    assert ended(chat)["status"] == "cancelled"
    assert chat.say("Fine")["takeover"] == "active"
    act(api, chat, "hand-back")
    assert chat.say("Hello")["text"]
    assert (shop.orders, len(updates(chat)["turns"])) == ([], 7)


def test_taking_over_stops_an_answer_half_way_and_staffs_message_follows_it(support, api, model):
    support()
    chat = api.start("support")
    events = chat.stream("[[words 2000]] [[delay 50]]")
    next(events)
    assert act(api, chat, "staff-messages", text="Let me.").json()["number"] == 3
    assert list(events)[-1]["turn"]["status"] == "cancelled"
    assert [turn["text"] for turn in updates(chat, after=1)["turns"]] == ["", "Let me."]
    act(api, chat, "hand-back")
    chat.say("Go on")
    assert [each["role"] for each in model.requests()[-1]["messages"]] == [*["user", "assistant"] * 2, "user"]


def test_the_answer_to_a_secret_question_stays_hidden_from_staff(deploy, api):
    ask = {"action": "CONVERSATION_START", "messages": ["Your PIN?"], "ask": {"name": "pin", "kind": "secret"}}
    deploy(packages=[{"steps": [{"type": "output", "outputs": [ask]}]}])
    chat = api.start("support")
    act(api, chat, "take-over")
    assert chat.turns()[-1]["ask"]["kind"] == "secret"
    chat.say("4711", "Did that work?")
    assert [turn["input"] for turn in chat.turns()[2:]] == ["••••••••", "Did that work?"]


def test_a_takeover_that_nobody_answers_becomes_a_follow_up(support, visitor, api):
    support(takeover_wait_s=1, widget={"words": {"nobody_available": "Niemand da."}})
    chat = visitor.start("support")
    chat.say(ASK)
    news = updates(chat, after=1, wait=20)
    assert (news["takeover"], news["turns"][0]["text"]) == (None, "Niemand da.")
    chat.say(call("file_follow_up", contact="ann@example.com", summary="Call back"))
    [follow_up] = listed(api, "follow-ups", status="open")
    assert follow_up["contact"] == "ann@example.com"
    assert "Wants a refund" in follow_up["summary"]


@pytest.mark.parametrize(("user_writes", "status"), [(True, "unanswered"), (False, "ended")])
def test_staff_who_fall_silent_leave_no_user_stranded(support, api, user_writes, status):
    support()
    chat = api.start("support")
    act(api, chat, "staff-messages", text="Anything else?")
    if user_writes:
        chat.say("Yes")
    Takeover.objects.update(expires_at=timezone.now())
    eventually(lambda: not updates(chat)["takeover"])
    assert (Takeover.objects.get().status, FollowUp.objects.exists()) == (status, user_writes)


def test_a_user_who_ends_the_conversation_while_waiting_is_followed_up(support, api):
    support()
    chat = api.start("support")
    chat.say(ASK)
    api.post(f"{chat.path}/end/")
    eventually(FollowUp.objects.exists)
    assert act(api, chat, "staff-messages", text="Hello?").status_code == 410


def test_a_spent_budget_does_not_cut_a_user_off_from_staff(support, visitor, api):
    support(budget={"tokens": 1})
    chat = visitor.start("support")
    chat.say("Hello")
    assert chat.send("More").status_code == 429
    act(api, chat, "take-over")
    assert chat.say("More")["takeover"] == "active"


def test_only_operators_of_the_workspace_act_and_only_its_user_listens(
    support, visitor, staff, member, outsider, client_at
):
    support()
    chat = visitor.start("support")
    path = f"/api/v1{chat.path}/take-over/"
    assert act(visitor, chat, "staff-messages", text="I am staff").status_code == 401
    (stranger := client_at()).start("support")
    assert stranger.get(f"{chat.path}/updates/").status_code == 404
    assert staff.post(path, content_type="application/json").status_code == 204
    member.memberships.update(role="viewer")
    assert staff.post(path, content_type="application/json").status_code == 403
    staff.force_login(outsider)
    assert staff.post(path, content_type="application/json").status_code == 404
    assert staff.get(f"/admin/inbox/live/{chat.id}/").status_code == 404


def test_a_trial_reaches_nobody(support, api, tell, webhook):
    support()
    tell(webhook.url)
    chat = api.start("support")
    Deployment.objects.update(environment=TRIAL)
    Conversation.objects.update(environment=TRIAL)
    turn = chat.say(f"{ASK} {call('file_follow_up', contact='ann@example.com', summary='Call back')}")
    assert [part["status"] for part in turn["messages"] if part["type"] == "tool"] == ["done", "done"]
    assert [kind.objects.count() for kind in (Takeover, FollowUp, Notice)] == [0, 0, 0]


def test_it_holds_across_processes_and_a_kill(support, api, key, client_at, other_process, tell, mailbox):
    support()
    tell("team@example.com")
    other_process.env["EMAIL_URL"] = mailbox.url
    other_process.serve()
    chat = client_at(key, other_process.url).start("support")
    chat.say(ASK)
    act(api, chat, "staff-messages", text="From another process")
    assert updates(chat, after=2, wait=20)["turns"][0]["text"] == "From another process"
    assert eventually(lambda: mailbox)[0]["Subject"] == "Support: a user is waiting for a person"
    other_process.stop()
    chat.api = api
    assert chat.say("Still there?")["takeover"] == "active"


def test_the_model_is_told_when_a_long_takeover_is_cut(support, api, model):
    support()
    act(api, chat := api.start("support"), "staff-messages", text="Hello")
    chat.say("early words", "x" * 40_000)
    act(api, chat, "hand-back")
    chat.say("And now?")
    told = str(model.requests()[-1])
    assert ("beginning is left out" in told, "early words" in told) == (True, False)
