"""The scripted model obeys the last directive in the text to summarise, so `[[say X]]` there makes X the summary."""

import random

import pytest

from runtime.engine import summary
from runtime.models import Conversation
from tests.engine.steps import output, outputs, parser, rule, says


@pytest.fixture
def chat_with(api, deploy, connection):
    def chat_with(**keys):
        deploy(**({"prompt": "Be brief.", "history": 2, "summarize_history": True} | keys))
        return api.start("support")

    return chat_with


def numbered(start, stop):
    return [f"<{number}>" for number in range(start, stop)]


def summarised(model):
    """The texts that were sent to be summarised."""
    requests = [each["messages"] for each in model.requests()]
    return [messages[-1]["content"] for messages in requests if messages[0]["content"] == summary.INSTRUCTIONS]


def last_request(model):
    """The system prompt, and what the user said."""
    system, *messages = model.requests()[-1]["messages"]
    return system["content"], [each["content"] for each in messages if each["role"] == "user"]


def test_ten_exchanges_are_summarised_at_once_and_stay_in_the_history_until_then(chat_with, model):
    chat = chat_with()
    before = chat.say("[[say Ann likes tea.]]", *numbered(2, 13))
    assert (summarised(model), len(last_request(model)[1])) == ([], 12)

    chat.say("<13>", "<14>")
    prompt = f"Be brief.\n\n{summary.HEADING}\nAnn likes tea."
    assert last_request(model) == (prompt, numbered(11, 15))
    *_, paying, following = chat.turns()
    assert paying["text"] == before["text"] and paying["usage"]["completion"] > following["usage"]["completion"]

    chat.say(*numbered(15, 24))
    first, second = summarised(model)
    assert "<10>" in first and "<11>" not in first
    assert "Ann likes tea." in second and "<11>" in second and "<10>" not in second


def test_without_the_option_nothing_is_summarised(chat_with, model):
    chat_with(summarize_history=False).say(*numbered(1, 15))
    assert (summarised(model), last_request(model)) == ([], ("Be brief.", numbered(12, 15)))


def test_switched_on_later_it_catches_up(chat_with, deploy, model):
    chat = chat_with(summarize_history=False)
    chat.say(*numbered(1, 15))
    deploy(prompt="Be brief.", history=0, summarize_history=True)
    chat.say("<15>")
    (text,) = summarised(model)
    assert all(each in text for each in numbered(1, 15)) and last_request(model)[1] == ["<15>"]


def test_long_exchanges_are_summarised_sooner_and_the_summary_stays_small(chat_with, model):
    chat = chat_with(history=0)
    chat.say("start " + "a" * 100_000, "[[words 3000]]", "next")
    (text,) = summarised(model)
    assert "start" in text and len(text) < 25_000
    assert 3_900 < len(last_request(model)[0]) < 4_200 and len(Conversation.objects.get().state) < 5_000


def test_if_the_summary_fails_the_turn_is_answered_with_the_whole_history(chat_with, model):
    chat, poisoned = chat_with(history=0), "[[status 400 1]]"  # Fails once in each text that holds it.
    assert chat.send(poisoned).status_code == 502
    chat.say(poisoned, *numbered(2, 12))
    assert len(summarised(model)) == 1
    assert last_request(model) == ("Be brief.", [poisoned, *numbered(2, 12)])


@pytest.mark.parametrize("seed", range(2))
def test_every_exchange_is_summarised_once_or_still_in_the_history(api, deploy, connection, model, seed):
    choose = {"type": "rules", "groups": [{"rules": [rule("canned", says("faq")), rule("send_message", says("*"))]}]}
    task = {"type": "llm", "prompt": "Be brief.", "history": 1 + seed, "summarize_history": True}
    deploy(packages=[{"steps": [parser({"faq": "faq"}), choose, task, outputs(output("canned", "See the FAQ."))]}])
    chat, said, texts, chance = api.start("support"), [], [], random.Random(seed)
    for mark in numbered(1, 40):
        kind = chance.choice(["model", "model", "rules", "failed", "retried"])
        if kind == "failed":
            assert chat.send("[[status 400]]").status_code == 502
            model.forget()  # A failed turn keeps nothing, so a summary that it made is made again.
            continue
        if kind == "retried":
            chat.say("<replaced>")
        chat.say(f"faq {mark}" if kind == "rules" else mark, retry=kind == "retried")
        said.append(mark)
        texts += summarised(model)
        model.forget()
    chat.say("last")
    texts += summarised(model)
    seen = " ".join([*texts, *last_request(model)[1]])
    assert [seen.count(mark) for mark in said] == [1] * len(said) and "<replaced>" not in seen
    assert 1 <= len(texts) <= len(said) // summary.BATCH_EXCHANGES
