import hashlib
import json

import jwt
import pytest

from builder import pipeline
from tests.own_tools.shop import TOKEN, call, call_all, takes


def receiver(secret, audience):
    """Checks all that Rowboat signs, and answers as its sample receiver does."""
    key = jwt.Key.load(secret, "HS256")

    def answer(request):
        body = json.loads(request.body)
        try:
            claims = jwt.decode(request.headers["X-Signature-Jwt"], key, ["HS256"], audience=audience, issuer="rowboat")
        except jwt.InvalidTokenError:
            return 401, {}, {"error": "Bad token"}
        if claims["bodyHash"] != hashlib.sha256(body["content"].encode()).hexdigest():
            return 403, {}, {"error": "Hash mismatch"}
        asked = json.loads(body["content"])["toolCall"]
        assert claims["jti"] == claims["requestId"] == body["requestId"] and claims["exp"] - claims["iat"] == 300
        assert (claims["sub"], asked["type"]) == (f"tool-call-{asked['id']}", "function")
        return {"result": {asked["function"]["name"]: json.loads(asked["function"]["arguments"])}}

    return answer


@pytest.fixture
def greeter(with_tools, shop, secret):
    webhook = {"url": shop.url + "/tool_call", "secret": "shop"}
    return with_tools(
        {"name": "greet", "parameters": takes("to"), "bind": {"by": "user.id"}, "webhook": webhook}, user="ann"
    )


def test_a_rowboat_receiver_accepts_the_call(greeter, shop):
    shop.answer = receiver(TOKEN, shop.url + "/tool_call")
    results = call_all(greeter, ("greet", {"to": 'Zoë "Z"'}), ("greet", {"to": "Bob", "by": "eve"}))
    assert [(status, json.loads(result)) for status, result in results] == [
        ("done", {"greet": {"to": 'Zoë "Z"', "by": "ann"}}),
        ("done", {"greet": {"to": "Bob", "by": "ann"}}),
    ]
    assert len({json.loads(request.body)["requestId"] for request in shop.requests}) == 2


def test_a_receiver_with_another_secret_refuses_and_the_model_is_told(greeter, shop):
    shop.answer = receiver("another " * 5, shop.url + "/tool_call")
    assert call(greeter, "greet", to="Bob") == (
        "failed",
        'Error: The server answered with HTTP status 401. {"error": "Bad token"}',
    )
    assert len(shop.requests) == 1


def test_an_answer_with_more_than_a_result_is_passed_whole(greeter, shop):
    shop.answer = lambda request: {"result": "declined", "reason": "expired"}
    assert call(greeter, "greet", to="Bob") == ("done", '{"result": "declined", "reason": "expired"}')


MARK = "[Mock result: nothing real was done.]\n"


def test_a_fixed_mock_checks_its_arguments_and_is_marked(api, operator, connection):
    tools = [{"name": "stock", "parameters": takes("item"), "mock": {"result": {"left": 0}}}]
    job = pipeline.wait(pipeline.apply(operator, {"name": "Support", "tools": tools}))
    assert job.warnings == ['The tool "stock" is a mock: its results are made up.']
    chat = api.start("support")
    right, wrong = call_all(chat, ("stock", {"item": "tea"}), ("stock", {}))
    assert right == ("done", MARK + '{"left":0}') and wrong[0] == "failed"
    assert chat.turns()[-1]["messages"][0]["mock"] is True


def test_the_model_answers_for_a_mock_with_no_result(with_tools, model):
    chat = with_tools(
        {"name": "stock", "description": "Counts.", "parameters": takes("item"), "mock": {"instructions": "Few."}}
    )
    assert call(chat, "stock", item="tea") == ("done", MARK + "w0 w1 w2 w3 w4 ")
    instructions, arguments = (message["content"] for message in model.requests()[1]["messages"])
    assert "stock: Counts." in instructions and instructions.endswith("Few.") and arguments == '{"item":"tea"}'
    assert chat.turns()[-1]["usage"]["completion"] == 10 + 5 + 1
