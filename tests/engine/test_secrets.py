import logging

import pytest
from django.db import connection as database

from builder import crypto
from builder.errors import Invalid
from runtime.engine.records import HIDDEN
from runtime.engine.state import decode_state
from runtime.models import Conversation, Turn
from tests.engine.steps import HEARD, START, assign, output, outputs, parser, properties

SECRET = "tok-8c1f04e7"
ASK = outputs(output(START, "Token?", ask={"name": "token", "kind": "secret"}, quick_replies=["Skip"]))
TELLING = [
    {"type": "llm", "actions": "*", "prompt_template": "{{ properties | json }}", "log_requests": True},
    outputs(output("heard", "{{ properties | json }} {{ memory | json }} {{ context | json }}")),
]


def keep(**source):
    return properties(assign("token", scope="secret", override=False, **source))


def kept(chat):
    return crypto.unseal(decode_state(Conversation.objects.get(pk=chat.id).state).secrets["token"])


def every_row():
    with database.cursor() as cursor:
        for table in database.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            yield from cursor.fetchall()
    yield from (turn.trace_entries for turn in Turn.objects.all())


@pytest.mark.parametrize(
    ("steps", "stored"),
    [
        pytest.param([parser(), HEARD, ASK], SECRET, id="asked"),
        pytest.param([parser(), HEARD, keep(from_path="memory.current.input")], SECRET, id="copied"),
        pytest.param([HEARD, keep(value="Bearer {{ memory.current.input }}")], f"Bearer {SECRET}", id="in a template"),
        pytest.param(
            [HEARD, outputs(output(START, ask="answer")), keep(from_path="properties.answer")], SECRET, id="moved"
        ),
    ],
)
def test_a_secret_is_never_written_shown_logged_or_sent_to_the_model(
    chat_with, connection, model, statements, caplog, steps, stored
):
    caplog.set_level(logging.DEBUG)
    chat = chat_with(*steps, *TELLING)
    events = list(chat.stream(SECRET))
    assert (events[-1]["turn"]["status"], events[-1]["turn"]["input"]) == ("completed", HIDDEN)
    assert chat.say("go on")["input"] == "go on"
    assert (chat.properties["token"], kept(chat)) == (HIDDEN, stored)
    for place in (events, chat.turns(), model.requests(), caplog.text, statements, list(every_row())):
        assert SECRET not in str(place)


def test_a_secret_taken_from_the_context_leaves_it(chat_with):
    steps = properties(assign("token", "*", scope="secret", from_path="context.account.token"))
    chat = chat_with(HEARD, steps, TELLING[1], context={"account": {"token": SECRET, "plan": "gold"}})
    assert '{"account":{"plan":"gold"}}' in chat.say("hi")["text"]
    assert kept(chat) == SECRET
    assert SECRET not in str(list(every_row()))


def test_a_failed_turn_hides_the_secret_and_asks_again(chat_with, statements, caplog):
    chat = chat_with(HEARD, ASK, {"type": "llm", "actions": "heard", "model": {"connection": ""}})
    turn = chat.send(SECRET).json()
    assert (turn["status"], turn["input"], turn["ask"]) == ("failed", HIDDEN, {"name": "token", "kind": "secret"})
    assert SECRET not in str([turn, statements, caplog.text])


@pytest.mark.parametrize("source", ["memory.current.input", "properties.answer"])
def test_a_turn_that_fails_before_the_properties_step_hides_the_secret_too(chat_with, statements, caplog, source):
    failing = {"type": "llm", "actions": "heard", "model": {"connection": ""}}
    chat = chat_with(HEARD, outputs(output(START, ask="answer")), failing, keep(from_path=source))
    turn = chat.send(SECRET).json()
    assert (turn["status"], turn["input"]) == ("failed", HIDDEN)
    assert SECRET not in str([turn, statements, caplog.text])


def test_a_quick_reply_to_a_secret_question_is_no_secret(chat_with):
    assert chat_with(ASK).say("Skip")["input"] == "Skip"


def test_an_agent_file_cannot_hold_a_secret(deploy):
    with pytest.raises(Invalid, match="would keep a secret in the agent's definition"):
        deploy(packages=[{"steps": [keep(value=SECRET)]}])
