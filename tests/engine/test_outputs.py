import random
from unittest.mock import ANY

import pytest

from tests.engine.steps import HEARD, START, assign, output, outputs, parser, properties, rule, rules, says


def test_an_agent_with_no_model_gives_a_whole_turn(chat_with):
    offer = output("heard", "One.", "Two.", quick_replies=[{"label": "10 turns", "value": "10"}])
    chat = chat_with(HEARD, outputs(output(START, "Hello."), offer))
    assert (chat.opening["number"], chat.opening["text"]) == (0, "Hello.")
    assert chat.say("hi") == {
        "conversation": chat.id, "number": 1, "version": 1, "agent": "Support", "input": "hi", "status": "completed",
        "text": "One.\n\nTwo.", "messages": [
            {"type": "text", "text": text, "sender": "Support", "internal": False, "tokens": 0}
            for text in ("One.", "Two.")
        ],
        "quick_replies": [{"label": "10 turns", "value": "10"}], "ask": None, "position": None, "goal": None,
        "approvals": [], "sources": [], "outputs": {},
        "actions": ["heard"], "usage": {"prompt": 0, "completion": 0, "total": 0}, "error": None, "retry": False,
        "ends_conversation": False, "cost": None, "duration_ms": ANY, "feedback": None, "staff": None, "takeover": None,
    }  # fmt: skip


def test_outputs_follow_the_order_of_the_actions(chat_with):
    chat = chat_with(rules(rule("both", actions=["b", "a"])), outputs(output("a", "A"), output("b", "B")))
    assert chat.opening["text"] == "B\n\nA"


def test_each_message_is_one_of_its_alternatives(chat_with, monkeypatch):
    monkeypatch.setattr(random, "choice", random.Random(1).choice)
    chat = chat_with(HEARD, outputs(output("heard", *[{"alternatives": ["a", "b", "c"]}] * 30)))
    texts = [message["text"] for message in chat.say("hi")["messages"]]
    assert (len(texts), set(texts)) == (30, {"a", "b", "c"})


def test_the_highest_repeat_count_reached_is_used(chat_with):
    chat = chat_with(HEARD, outputs(*(output("heard", f"after {n}", times_occurred=n) for n in (3, 0, 1))))
    assert [chat.say("hi")["text"] for _ in range(5)] == ["after 0", "after 1", "after 1", "after 3", "after 3"]


@pytest.mark.parametrize("first_steps", [[], [parser()]], ids=["no parser", "parser"])
def test_a_quick_reply_is_chosen_by_label_or_value_in_the_next_turn_only(chat_with, api, first_steps):
    offer = output(START, "How many?", quick_replies=[{"label": "10 turns", "value": "10", "expressions": "ten"}])
    chat_with(
        *first_steps, rules(rule("ten", says("ten"))), outputs(offer, output("ten", "{{ memory.current.input }}"))
    )
    for text in ("10 turns", " 10 TURNS ", "10"):
        chat = api.start("support")
        turn = chat.say(text)
        assert (turn["text"], turn["quick_replies"]) == ("10", [])
        assert chat.say(text)["actions"] == []


def test_a_quick_reply_that_two_outputs_offer_is_shown_once(chat_with):
    both = outputs(output("a", quick_replies=["Help", "Yes"]), output("b", quick_replies=["No", "Help"]))
    turn = chat_with(rules(rule("a"), rule("b")), both).opening
    assert [reply["label"] for reply in turn["quick_replies"]] == ["Help", "Yes", "No"]


def test_a_template_reads_every_root(chat_with):
    template = (
        "{{ user.id }} {{ context.plan | upcase }} {{ conversation.turn }} {{ memory.last.input }} "
        "{% for turn in memory.past %}<{{ turn.input }}>{% endfor %}{{ properties.gone }}"
    )
    chat = chat_with(HEARD, outputs(output("heard", template)), user="ann", context={"plan": "gold"})
    assert chat.say("a", "b", "c")["text"] == "ann GOLD 3 b <b><a><>"


def test_what_a_user_wrote_is_never_evaluated(chat_with):
    text = '{{ 7 | times: 7 }} {% if %} "quoted"\n[[${x}]]'
    copies = properties(assign("a", from_path="memory.current.input"), assign("b", value="{{ properties.a }}"))
    say = output("heard", "{{ properties.b }}", "{{ context.c }}", {"alternatives": "{{ user.id }}", "literal": True})
    turn = chat_with(HEARD, copies, outputs(say)).say(text, context={"c": text})
    assert [message["text"] for message in turn["messages"]] == [text, text, "{{ user.id }}"]


def test_a_template_past_its_bounds_fails_the_turn_and_the_question_still_stands(chat_with):
    loop = output("heard", "{% for n in (1..context.n) %}{% endfor %}done")
    chat = chat_with(HEARD, outputs(output(START, "Name?", ask="name", quick_replies=["Ann"]), loop))
    turn = chat.send("Bob", context={"n": 10_001}).json()
    assert (turn["error"]["code"], turn["ask"]["name"], len(turn["quick_replies"])) == ("template_failed", "name", 1)
    assert chat.properties == {}
    assert chat.say("Bob", context={"n": 10_000})["text"] == "done"


@pytest.mark.parametrize(("action", "text"), [("CONVERSATION_END", "Bye."), ("STOP_CONVERSATION", "")])
def test_an_action_ends_the_conversation_after_the_turn_or_at_once(chat_with, api, action, text):
    chat = chat_with(rules(rule("bye", says("*"), actions=["bye", action])), outputs(output("bye", "Bye.")))
    turn = chat.say("hi")
    assert (turn["text"], turn["ends_conversation"]) == (text, True)
    assert api.get(f"{chat.path}/").json()["status"] == "ended"
    assert chat.send("hi").status_code == 410


def test_a_list_is_shown_whole_or_the_turn_says_that_it_is_too_long(chat_with):
    each = {"for_each": "context.items", "only_if": "{{ item }}"}
    button = {"label": "{{ item }}", "template": True, **each}
    chat = chat_with(HEARD, outputs(output("heard", {"alternatives": "{{ item }}", **each}, quick_replies=[button])))
    items = [str(n) for n in range(500)]
    turn = chat.say("hi", context={"items": [*items, "false"]})
    assert turn["text"].split() == [reply["label"] for reply in turn["quick_replies"]] == items
    error = chat.send("hi", context={"items": [*items, "one more"]}).json()["error"]
    assert error == {"code": "too_large", "message": "context.items has more than 500 items to show."}
