import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.errors import PlatformError
from builder.registry import built_in_tools
from runtime.models import Conversation
from runtime.wizard import readers

ACCEPTED = {
    "provider": {"Create an OpenAI agent": "openai", "open ai": "openai", "OpenAI compatible": "openai-compatible"},
    "temperature": {"0,7": 0.7, ".5": 0.5, "1": 1, "0": 0, " 0.70 ": 0.7, "The model's default": None},
    "timeout": {
        "15s": 15_000, "15,000": 15_000, "15.000": 15_000, "15 000 ms": 15_000, "1,5 s": 1500, "2 min": 120_000,
        "30 Seconds": 30_000, "500ms": 500,
    },
    "enableBuiltInTools": {"yes": True, "Y": True, "TRUE": True, "No.": False, "No, just simple chat": False},
    "builtInToolsWhitelist": {
        "calculator, datetime": ["calculator", "datetime"],
        "Calculator and datetime": ["calculator", "datetime"],
        "datetime calculator datetime": ["datetime", "calculator"],
        "Date and time": ["datetime"],
        "[“calculator”]": ["calculator"],
        "[]": built_in_tools(),
        "all": built_in_tools(),
    },
    "conversationHistoryLimit": {"15": 15, "0": 0, "unlimited": -1, "Unlimited (-1)": -1, "5 turns": 5},
}  # fmt: skip
REFUSED = {
    "provider": {"hello": "one provider"},
    "baseUrl": {"example.com:11434": "must start with http", "http://user:pass@example.com": "password"},
    "agentName": {"x" * 201: "at most 200"},
    "apiKey": {"schlüssel": "plain letters", '""': "empty"},
    "modelName": {"two\nlines": "one line"},
    "temperature": {"1.5": "from 0 to 1", "-0.1": "from 0 to 1", "warm": "from 0 to 1", "nan": "from 0 to 1"},
    "timeout": {"15": "type 15s", "soon": "milliseconds", "0": "greater than", "99 min": "less than", "-5": "such as"},
    "enableBuiltInTools": {"maybe": "yes or no"},
    "builtInToolsWhitelist": {"calculater": 'Did you mean "calculator"', "[,]": "at least one"},
    "conversationHistoryLimit": {"-2": "or -1", "2.5": "whole number", "5000": "less than"},
    "confirm": {"perhaps": "yes or no"},
}


@pytest.mark.parametrize("question", ACCEPTED)
def test_answers_are_taken_as_people_type_them(wizard, question):
    chat = wizard(until=question)
    for typed, value in ACCEPTED[question].items():
        assert chat.say(typed)["ask"]["name"] != question, typed
        assert chat.properties[question] == value, typed
        chat.say("back")


def test_an_address_on_this_machine_needs_no_scheme(wizard, model):
    chat = wizard(until="baseUrl")
    chat.say(model.url.removeprefix("http://"))
    assert chat.properties["baseUrl"] == model.url


@pytest.mark.parametrize("question", ["provider", "agentName"])
def test_a_key_pasted_at_another_question_is_not_kept(wizard, question):
    chat = wizard(until=question)
    assert chat.say(" sk-proj-12345678abcd ")["ask"]["name"] == question
    assert "12345678abcd" not in str([chat.turns(), chat.properties, list(Conversation.objects.values())])


def test_a_wrong_answer_gets_the_reason_and_the_question_again(wizard, answers):
    chat = wizard(until="provider")
    for question, answer in answers.items():
        for typed, reason in REFUSED.get(question, {}).items():
            turn = chat.say(typed)
            assert turn["ask"]["name"] == question, typed
            assert reason in turn["messages"][0]["text"], typed
            assert turn["messages"][-1] == chat.turn["messages"][-1]
        chat.turn = chat.say(answer)
    assert chat.properties["slug"] == "helper"


@given(
    st.sampled_from([readers.provider, readers.temperature, readers.timeout, readers.tools, readers.history]),
    st.text() | st.text("0123456789.,- msin[]\"'٣²"),
)
def test_a_reader_gives_an_answer_or_a_reason(reader, text):
    try:
        assert reader(text).shown
    except PlatformError as reason:
        assert reason.message.endswith((".", "?"))


@given(st.integers(1000, 600_000), st.sampled_from([",", ".", " ", ""]))
def test_thousands_separators_never_change_a_timeout(milliseconds, separator):
    assert readers.timeout(f"{milliseconds:,}".replace(",", separator)).value == milliseconds
