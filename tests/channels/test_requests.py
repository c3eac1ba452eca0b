import json

import pytest

from builder import limits
from builder.errors import PlatformError
from runtime.channels.exchange import decoded
from runtime.channels.openai.parameters import ChatRequest


@pytest.fixture
def agent(server, deploy):
    return deploy(packages=[])


def test_a_bad_message_is_refused_with_its_cause_and_makes_no_turn(api, chat):
    causes = {
        b"{}": "text: is required",
        b'{"text": " "}': "text: must not be empty",
        b'{"text": 5}': "text: must be text",
        b'{"text": "a\\u0000"}': "NUL",
        b'{"text": "\\ud800"}': "JSON",
        b'{"text": "\xff"}': "JSON",
        b'{"text": "a", "strem": true}': 'strem: unknown key. Did you mean "stream"?',
        b'{"text": "a", "context": []}': "context: must be a JSON object",
        b'{"text": "a", "%b": 1}' % (b"k" * 1_000_000): "unknown key",
        b'{"text": "a", "context": {"a": %b}}' % (b"[" * 100_000): "JSON",
        b"[]": "object",
        b"text=hi": "JSON",
    }
    for body, cause in causes.items():
        response = api.post(f"{chat.path}/messages/", content=body)
        assert (response.status_code, len(response.text) < 500) == (400, True), body[:50]
        assert cause in response.json()["error"]["message"]
    assert len(chat.turns()) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"messages": [{"role": "robot"}]}, 'messages[0].role: must be "system" or "developer" or "user" or'),
        ({"messages": [{}]}, "messages[0].role: is required"),
        ({"messages": [{"role": "user", "content": 1}]}, "messages[0].content: must be text or a list"),
        ({"max_tokens": 0}, "max_tokens: must be a whole number of at least 1"),
        ({"stop": ["a"] * 17}, "stop: must be a list no longer than 16"),
        ({"stream": "yes"}, "stream: must be true or false"),
        ([], "The body must be a JSON object."),
    ],
)
def test_a_value_of_the_wrong_kind_is_explained(body, message):
    with pytest.raises(PlatformError) as error:
        decoded(json.dumps(body).encode(), ChatRequest)
    assert error.value.message.startswith(message)


def test_a_message_may_be_as_long_as_the_limit(chat):
    longest = "🙂" * limits.MESSAGE_CHARACTERS
    assert chat.say(longest)["input"] == longest
    assert chat.send(longest + "a").status_code == 413


def test_a_context_may_be_as_large_and_as_deep_as_the_limits(chat, api):
    def large(size):
        return {"a": "x" * (size - len('{"a":""}'))}

    def deep(levels):
        return json.loads('{"a":' * levels + "1" + "}" * levels)

    contexts = [
        large(limits.CONTEXT_BYTES),
        large(limits.CONTEXT_BYTES + 1),
        deep(limits.NESTING),
        deep(limits.NESTING + 1),
    ]
    assert [chat.send("hi", context=each).status_code for each in contexts] == [200, 413, 200, 400]
    starts = [api.post("/agents/support/conversations/", json={"context": each}) for each in contexts]
    assert [response.status_code for response in starts] == [201, 413, 201, 400]


def test_a_request_may_be_as_large_as_the_limit(chat, api):
    bodies = [b'{"text": "hi"}'.ljust(limits.REQUEST_BYTES + more) for more in (0, 1)]
    assert [api.post(f"{chat.path}/messages/", content=body).status_code for body in bodies] == [200, 413]


def test_what_a_conversation_can_be_started_with(api, agent):
    rows = [
        ({"user": "a" * 200}, 201),
        ({"user": 17}, 201),
        ({"user": "a" * 201}, 400),
        ({"user": "a\nb"}, 400),
        ({"environment": "staging"}, 400),
        ({"environment": "test"}, 409),
    ]
    assert [(body, api.post("/agents/support/conversations/", json=body).status_code) for body, _ in rows] == rows


def test_no_address_with_a_nul_character_reaches_the_database(api):
    for path in ("/managed/%00/ann/", "/managed/support/%00/", "/conversations/?user=a%00"):
        response = api.get(path)
        assert (response.status_code, "NUL" in response.json()["error"]["message"]) == (400, True), path


def test_an_openai_client_with_the_wrong_base_url_is_told_the_right_one(api):
    assert "Its base URL is /v1" in api.post("/chat/completions").json()["error"]["message"]


def test_a_wrong_method_host_or_id_gets_an_error_in_the_usual_shape(api, chat):
    responses = [
        api.get(f"{chat.path}/messages/"),
        api.post(f"{chat.path}/messages/", json={"text": "hi"}, headers={"Host": "elsewhere.example"}),
        api.post("/conversations/none/messages/", json={"text": "hi"}),
        api.get(f"{chat.path}/turns/9/events/"),
    ]
    codes = [(response.status_code, response.json()["error"]["code"]) for response in responses]
    assert codes == [(405, "method_not_allowed"), (400, "wrong_host"), (404, "not_found"), (404, "not_found")]
