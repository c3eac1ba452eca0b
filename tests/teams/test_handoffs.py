import pytest

from builder.errors import Invalid
from builder.spec import short_form
from tests.teams.cast import to, use

BILLING = {"name": "billing", "title": "Billing", "description": "Invoices.", "tools": ["calculator"]}
LEGAL = {"name": "legal"}


def test_the_member_who_took_over_answers_with_its_own_prompt_model_and_tools_and_keeps_the_user(chat_with, cast):
    chat = chat_with(BILLING | {"model": {"name": "small"}}, tools=["datetime"])
    cast.script(("main", to("billing")), ("billing", "Which invoice?"), ("billing", "Paid."))
    events, external = list(chat.stream("About my invoice")), {"internal": False, "tokens": 10}
    assert [event["type"] for event in events] == ["handoff", "delta", "done"]
    assert events[-1]["turn"]["messages"] == [
        {"type": "handoff", "name": "billing", "title": "Billing", "sender": "Support", **external},
        {"type": "text", "text": "Which invoice?", "sender": "Billing", **external},
    ]
    assert chat.say("Number 7")["agent"] == "Billing"
    assert [request["model"] for request in cast.requests] == ["cast", "small", "small"]
    assert [list(cast.offered(at)) for at in (0, 1)] == [
        [tool, "transfer_to_agent"] for tool in ("datetime", "calculator")
    ]


def test_a_member_cannot_use_another_members_tool(chat_with, cast):
    chat = chat_with(BILLING)
    cast.script(("main", use("calculator", expression="1+1")), ("main", "I cannot."))
    chat.say("1+1?")
    assert 'The tool "calculator" is not available' in cast.last_message()


def test_a_member_hands_off_only_to_those_it_lists(chat_with, cast):
    chat = chat_with(BILLING | {"handoffs": []}, LEGAL, handoffs=["billing"])
    cast.script(("main", to("legal")), ("main", to("Billing")), ("billing", to("main")), ("billing", "Here."))
    assert chat.say("Hi")["agent"] == "Billing"
    assert cast.targets(0) == ["billing"]
    assert cast.last_message(1) == 'Error: You cannot hand over to "legal". You can hand over to: billing.'
    assert "transfer_to_agent" not in cast.offered(2)


@pytest.mark.parametrize(
    ("control", "next_part"),
    [("retain", "legal"), ("relinquish_to_parent", "billing"), ("relinquish_to_start", "desk")],
)
def test_the_control_type_says_who_gets_the_next_message(chat_with, cast, control, next_part):
    chat = chat_with({"name": "desk"}, BILLING, LEGAL | {"control": control}, start="desk")
    cast.script(("desk", to("billing")), ("billing", to("legal")), ("legal", "Yes."), (next_part, "Next."))
    assert chat.say("May I?")["agent"] == "legal"
    assert chat.say("And?")["text"] == "Next."


def test_members_that_hand_off_in_a_circle_are_told_to_answer(chat_with, cast):
    chat = chat_with(BILLING)
    cast.script(("main", to("billing")), ("billing", to("main")), ("main", to("billing")), ("main", "Sorry."))
    assert chat.say("Hi")["text"] == "Sorry."
    assert "as often as one turn allows" in cast.last_message()


def test_a_model_that_insists_on_the_circle_fails_the_turn_and_the_holder_stays(chat_with, cast):
    chat = chat_with(BILLING)
    cast.script(("main", to("billing")), ("billing", to("main")), *[("main", to("billing"))] * 23, ("main", "Hello."))
    assert chat.send("Hi").json()["error"]["code"] == "step_limit"
    assert chat.say("Hi again")["agent"] == "Support"


def test_of_two_handoffs_in_one_reply_the_first_counts(chat_with, cast):
    chat = chat_with(BILLING, LEGAL)
    cast.script(("main", to("billing") + to("legal")), ("billing", "Here."))
    assert chat.say("Hi")["agent"] == "Billing"


def test_a_holder_that_a_new_version_lacks_gives_way_to_the_start_member(chat_with, cast):
    chat = chat_with(BILLING)
    cast.script(("main", to("billing")), ("billing", "Here."), ("legal", "Hello."))
    chat.say("Hi")
    chat_with(LEGAL, start="legal")
    assert chat.say("Still there?")["agent"] == "legal"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"team": [LEGAL, {"name": "Legal"}]}, 'two in its team called "legal"'),
        ({"team": [LEGAL], "handoffs": "legl"}, 'hands off to "legl", who is not in its team. Did you mean "legal"?'),
        ({"team": [LEGAL | {"visibility": "internal"}], "start": "legal"}, "cannot answer the user"),
        ({"team": [LEGAL], "pipelines": [{"name": "p", "members": ["legal"]}]}, "who is no internal member"),
        ({"team": [BILLING | {"steps": ["calculator"], "control": "relinquish_to_start"}]}, "control must be retain"),
    ],
)
def test_a_team_that_cannot_work_is_refused(keys, cause):
    with pytest.raises(Invalid) as refusal:
        short_form.expand({"name": "Support", **keys})
    assert cause in refusal.value.message
