"""Our small decoders and price sum, held to the libraries that they stand in for."""

import asyncio
import json
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
lazy from langchain_anthropic import ChatAnthropic
lazy from langchain_openai import ChatOpenAI

from builder.registry import PROVIDERS
from runtime import outbound
from runtime.engine.records import Usage
from runtime.providers import calling, prices
from runtime.providers.anthropic_stream import MessageStream
from runtime.providers.base import Endpoint, Message, Reply, Request, arguments_of
from runtime.providers.chat_stream import ChatStream
from runtime.providers.failures import ModelFailure
from runtime.providers.ollama import OllamaStream
from runtime.providers.openai_responses import ResponseStream
from runtime.providers.thinking import ThinkingFilter, without_thinking
from tests.providers.test_quirks import QUIRKS
from tests.providers.vendors import Anthropic, Compatible, Ollama, Responses, call
from tests.support import model_server

SCRIPTS = ["[[say Grüße aus 東京 🌸]]", f"{call('17*23')} {call('2+2')}", "[[call datetime {}]]"]
DECODERS = {Compatible: ChatStream, Anthropic: MessageStream, Ollama: OllamaStream, Responses: ResponseStream}


def ours(endpoint, script):
    async def ask():
        try:
            request = Request(endpoint.model, [Message("user", script)], [], None, 10)
            return await (await calling.provider(endpoint.provider)).stream(endpoint, request, shown.append)
        finally:
            await outbound.close()

    shown = []
    reply = asyncio.run(ask())
    assert "".join(shown) == reply.message.content
    calls = [(c.function.name, arguments_of(c.function.arguments), bool(c.id)) for c in reply.message.tool_calls]
    return reply.message.content, calls, (reply.usage.prompt, reply.usage.completion, reply.cache_read)


def langchains(model, script):
    first, *rest = model.stream(script)
    whole = first + rest
    usage = whole.usage_metadata or {}
    cached = usage.get("input_token_details", {}).get("cache_read", 0)
    calls = [(each["name"], each["args"], bool(each["id"])) for each in whole.tool_calls]
    return whole.text, calls, (usage.get("input_tokens", 0), usage.get("output_tokens", 0), cached)


@pytest.mark.parametrize("quirk", ["none", *QUIRKS])
def test_chat_completions_agrees_with_chat_openai(model, quirk):
    endpoint = Endpoint("main", "openai-compatible", model.url, model.KEY, "scripted", private=True)
    theirs = ChatOpenAI(model="scripted", base_url=model.url, api_key=model.KEY, stream_usage=True)
    for script in SCRIPTS:
        assert ours(endpoint, f"[[quirk {quirk}]] {script}") == langchains(theirs, f"[[quirk {quirk}]] {script}")


def test_messages_agree_with_chat_anthropic(stand):
    vendor = stand.vendor = Anthropic(stand.origin)
    vendor.thinks, vendor.cached = True, 100
    endpoint = Endpoint("main", "anthropic", vendor.url, vendor.key, vendor.MODEL, private=True)
    theirs = ChatAnthropic(model=vendor.MODEL, base_url=vendor.url, api_key=vendor.key)
    for script in SCRIPTS:
        assert ours(endpoint, script) == langchains(theirs, script)


def test_responses_agree_with_chat_openai(stand):
    vendor = stand.vendor = Responses(stand.origin)
    endpoint = Endpoint("main", "openai", vendor.url, vendor.key, vendor.MODEL, private=True)
    theirs = ChatOpenAI(model=vendor.MODEL, base_url=f"{stand.origin}/v1", api_key=vendor.key, store=False)
    for script in SCRIPTS:
        assert ours(endpoint, script) == langchains(theirs, script)


def stream_of(kind, pieces):
    body = {"model": "any", "messages": [], "stream_options": {"include_usage": True}}
    return "".join(kind("").frames(body, model_server.Reply(pieces, [("tool", '{"é": [1, 2]}')]))).encode()


@pytest.mark.parametrize("kind", DECODERS)
@settings(max_examples=40)
@given(pieces=st.lists(st.text(min_size=1), max_size=4), size=st.integers(1, 300), line_end=st.sampled_from("\n\r"))
def test_a_stream_reads_the_same_however_it_is_split(kind, pieces, size, line_end):
    data, decoder = stream_of(kind, pieces).replace(b"\n", b"\r\n" if line_end == "\r" else b"\n"), DECODERS[kind]()
    shown = "".join(decoder.feed(data[at : at + size]) for at in range(0, len(data), size)) + decoder.close()
    reply = decoder.reply()
    assert shown == reply.message.content == "".join(pieces)
    assert [json.loads(each.function.arguments) for each in reply.message.tool_calls] == [{"é": [1, 2]}]
    assert reply.usage == Usage(1000, 100, 1100)


@pytest.mark.parametrize("kind", DECODERS)
@given(at=st.integers(0, 2000), length=st.integers(0, 40), noise=st.binary(max_size=4))
def test_a_damaged_stream_raises_nothing_but_a_model_failure(kind, at, length, noise):
    data, decoder = stream_of(kind, ["One", "two"]), DECODERS[kind]()
    at %= len(data)
    try:
        shown = decoder.feed(data[:at] + noise + data[at + length :]) + decoder.close()
        assert shown == decoder.reply().message.content
    except ModelFailure as failure:
        assert failure.message


@given(thought=st.text("ab <>/think"), answer=st.text("ab<>/ ").map(str.lstrip), size=st.integers(1, 12))
def test_reasoning_is_removed_however_it_is_split(thought, answer, size):
    whole, thinking = f"\n<think>{thought.replace('</', '')}</think>\n\nx{answer}", ThinkingFilter()
    shown = "".join(thinking.feed(whole[at : at + size]) for at in range(0, len(whole), size))
    assert shown == without_thinking(whole) == f"x{answer}"


@pytest.mark.parametrize(
    "text", ["Models write <think>this</think> first.", "It ends with `</think>`.", "<th", "a < b"]
)
def test_talk_about_the_tags_stays(text):
    assert without_thinking(text) == text


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
@pytest.mark.parametrize("prompt", [1_000, 300_000])
def test_the_cost_of_each_suggested_model_is_that_of_genai_prices(provider, prompt):
    info = PROVIDERS[provider]
    reply = Reply(Message("assistant", ""), Usage(prompt, 70, prompt + 70), cache_read=300, cache_written=200)
    usage = genai_prices.Usage(input_tokens=prompt, output_tokens=70, cache_read_tokens=300, cache_write_tokens=200)
    for model in info.suggested_models:
        cost = asyncio.run(prices.cost(Endpoint("main", provider, info.default_url, ""), model, reply))
        assert round(Decimal(cost), 10) == genai_prices.calc_price(usage, model, provider_id=info.seller).total_price


def test_a_compatible_service_is_priced_by_its_address():
    reply = Reply(Message("assistant", ""), Usage(1000, 100, 1100))
    assert prices.charge(prices.look_up("", "https://api.deepseek.com/v1", "deepseek-chat"), reply) > 0
    assert prices.look_up("", "https://models.example.com/v1", "gpt-4o") is None


def test_an_endless_answer_is_cut_off_at_its_limit():
    decoder = ChatStream()
    decoder.received = 100_000_000 - 1
    assert decoder.feed(b" ") == ""
    with pytest.raises(ModelFailure, match="longer than 100 MB"):
        decoder.feed(b" ")
