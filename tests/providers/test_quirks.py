"""Chat Completions as servers really speak it, through real turns."""

import pytest
from starlette.responses import JSONResponse, Response

from tests.providers.vendors import Compatible, call, only
from tests.providers.vendors.base import require, sse
from tests.providers.vendors.openai import error

QUIRKS = ["no-index", "no-id", "empty-args", "stop-reason", "empty-choices", "no-usage", "think"]
THREE, FIVE = '{"expression": "1+2"}', '{"expression": "2+3"}'


def piece(arguments, name="calculator", **keys):
    return {"tool_calls": [{"index": 0, "function": {"name": name, "arguments": arguments}, **keys}]}


def first_deltas(vendor, deltas):
    """The vendor sends these in place of the calls that a script asks for."""
    usual = vendor.deltas
    vendor.deltas = lambda reply: deltas if reply.calls else usual(reply)


def test_two_calls_and_the_answer_survive_each_quirk(chat, connection, model):
    talk = chat()
    for quirk in QUIRKS:
        *events, done = talk.stream(f"[[quirk {quirk}]] {call('17*23')} {call('2+2')} [[say All done]]")
        turn = done["turn"]
        assert "".join(each["text"] for each in events if each["type"] == "delta") == turn["text"] == "All done"
        results = [part["result"] for part in turn["messages"] if part["type"] == "tool"]
        if quirk == "empty-args":
            assert ["expression" in each for each in results] == [True, True]
        else:
            assert results == ["391", "4"]
        assert turn["usage"]["prompt"] > 0 and turn["usage"]["completion"] > 0
    assert "private reasoning" not in str(talk.say("Next")) + str(model.requests())


def test_a_reasoning_model_answers_whatever_the_temperature(chat, connection, model):
    assert chat(model={"name": "reasoner", "temperature": 0.2}).say("[[say Yes]]")["text"] == "Yes"
    assert [request.get("temperature") for request in model.requests()] == [0.2, None]


@only(Compatible)
def test_a_temperature_out_of_range_is_the_builders_to_fix(vendor, chat):
    vendor.ERRORS = {"hot": error(400, "It has a temperature of 1.9, but the supported range is from 0 to 1.5.")}
    vendor.troubles = ["hot"]
    assert "supported range" in chat(model={"temperature": 1.9}).send("Hi").json()["error"]["message"]


@only(Compatible)
def test_calls_under_one_index_are_kept_apart(vendor, chat):
    talk = chat()
    for deltas in [
        [piece("", id="a"), piece(THREE, None), piece("", id="b"), piece(FIVE, None)],
        [piece(THREE, id="same"), piece(FIVE, id="same")],
        [piece(THREE[:5]), piece(THREE[5:]), piece(FIVE[:5]), piece(FIVE[5:]), piece("")],
        [piece({"expression": "1+2"}), piece({"expression": "2+3"})],
        [piece("", "datetime"), piece(THREE), piece(FIVE)],
    ]:
        first_deltas(vendor, deltas)
        assert talk.say(f"{call('0')} [[results]]")["text"].split()[-2:] == ["3", "5"]


@only(Compatible)
def test_reasoning_without_an_opening_tag_is_held_back_once_the_model_is_known_for_it(vendor, chat):
    def streamed(text):
        *deltas, done = talk.stream(f"[[delay 1]] [[say {text}]]")
        assert done["turn"]["text"] == "The answer"
        return "".join(delta["text"] for delta in deltas)

    talk = chat()
    streamed("Let me ponder </think> The answer")
    assert streamed("Let me ponder </think> The answer") == "The answer"
    assert streamed("The answer") == "The answer"
    assert not [each for each in vendor.requests[-1]["messages"] if each["role"] != "user" and "ponder" in str(each)]
    vendor.MODELS = ["deepseek-ai/DeepSeek-R1-0528"]
    talk = chat(model=vendor.MODELS[0])
    assert streamed("Let me ponder </think> The answer") == "The answer"


@only(Compatible)
def test_reasoning_beside_a_call_goes_back_to_its_own_model_and_is_never_shown(vendor, chat):
    vendor.MESSAGE_KEYS = vendor.MESSAGE_KEYS | {"reasoning_content"}
    first_deltas(vendor, [{"reasoning_content": "Let me "}, {"reasoning_content": "ponder"}, piece(THREE)])
    talk = chat()
    talk.say(call("0"), "Next")
    chat(model="other")
    talk.say("Last")
    assert ["Let me ponder" in str(request) for request in vendor.requests] == [False, True, True, False]
    assert "ponder" not in str(talk.turns())


@only(Compatible)
def test_a_server_that_refuses_stream_options_is_asked_without(vendor, chat):
    usual = vendor.checked_messages
    vendor.checked_messages = lambda body: (
        require("stream_options" not in body, "Unrecognized request argument supplied: stream_options") or usual(body)
    )
    assert chat().say("One", "Two")["usage"]["total"] > 0
    assert ["stream_options" in request for request in vendor.requests] == [True, False, False]


@only(Compatible)
def test_one_request_over_the_rate_limit_counts_as_too_long(vendor, chat):
    vendor.ERRORS = {"large": error(429, "Request too large for this model on tokens per min", "rate_limit_exceeded")}
    (talk := chat()).say("First")
    vendor.troubles = ["large"]
    talk.say("Second")
    assert "First" not in str(vendor.requests[-1])


WHOLE = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
PARTS = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, {"type": "text", "text": "Hi"}]


@only(Compatible)
@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (JSONResponse(WHOLE), "Hi"),
        (Response(": wait\r\n\r\n" + sse(WHOLE).replace("data: ", "data:").strip()), "Hi"),
        (Response(sse({"choices": [{"delta": {"content": PARTS}}]}) + sse("[DONE]")), "Hi"),
        (Response("<html>Welcome</html>"), "Check the address."),
        (Response("<h1>Bad Gateway</h1>", 502), "it answered 502: Bad Gateway."),
        (Response(status_code=308, headers={"location": "/elsewhere"}), "Put that address into the connection."),
    ],
)
def test_an_odd_response_is_read_or_named(vendor, chat, response, outcome):
    async def respond(request):
        return response

    vendor.chat = respond
    turn = chat().send("Hello").json()
    assert (turn["text"] or turn["error"]["message"]).endswith(outcome)
