import json
from urllib.parse import quote

import pytest

from builder.caller import Caller
from builder.errors import Invalid
from builder.models import PrivateOrigin, Secret
from tests.own_tools.shop import HIDDEN, TOKEN, Shop, call, call_all, script, takes, uses

BEARER = {"Authorization": {"text": "Bearer ", "secret": "shop"}}


def test_a_secret_is_sent_and_blanked_out_of_whatever_comes_back(with_tools, shop, secret, model):
    echoes = [TOKEN, quote(TOKEN), quote(TOKEN, safe=""), json.dumps(TOKEN)[1:-1].replace("/", r"\/")]
    shop.answer = lambda request: (int(request.path[1:]), {}, " ".join(echoes).encode())
    http = {"url": shop.url + "/{status}", "headers": BEARER, "query": {"key": {"secret": "shop"}}}
    chat = with_tools({"name": "echo", "parameters": takes("status"), "http": http})
    for _, result in call_all(chat, ("echo", {"status": "200"}), ("echo", {"status": "401"})):
        assert result.endswith(" ".join([HIDDEN] * 4))
    request = shop.requests[0]
    assert request.headers["Authorization"].encode("latin-1").decode() == f"Bearer {TOKEN}"
    assert request.query == [("key", TOKEN)]
    assert "0123456789-0123456789" not in json.dumps([chat.turns(), model.requests()])


def test_the_models_key_is_blanked_out_too(with_tools, shop, model):
    shop.answer = lambda request: (200, {}, f"Seen: {model.KEY}".encode())
    assert call(with_tools({"name": "logs", "http": {"url": shop.url}}), "logs")[1] == f"Seen: {HIDDEN}"


def test_a_secret_is_read_at_each_call_and_only_from_the_agents_workspace(with_tools, shop, operator, elsewhere):
    chat = with_tools({"name": "read", "http": {"url": shop.url, "headers": BEARER}})

    def store(caller, value):
        secret = Secret(name="shop")
        secret.prepare(caller, value)
        secret.save()

    store(Caller.terminal(elsewhere.pk), "theirs")
    assert call(chat, "read") == ("failed", 'Error: The secret "shop" does not exist.')
    store(operator, "ours")
    call(chat, "read")
    assert [request.headers["Authorization"] for request in shop.requests] == ["Bearer ours"]


def test_a_users_secret_can_be_bound_and_stays_hidden(api, deploy, connection, shop, model):
    shop.answer = lambda request: [request.headers["X-Token"], json.loads(request.body)]
    http = {"method": "POST", "url": shop.url, "headers": {"X-Token": {"bind": "properties.token"}}}
    tool = {"name": "log_in", "http": http, "bind": {"token": "properties.token"}, "approval": "none"}
    ask = {"action": "CONVERSATION_START", "messages": ["Token?"], "ask": {"name": "token", "kind": "secret"}}
    rules = {"type": "rules", "groups": [{"rules": [{"name": "Any", "actions": ["heard"]}]}]}
    task = {"type": "llm", "actions": ["heard"], "tools": [tool]}
    deploy(packages=[{"steps": [rules, task, {"type": "output", "outputs": [ask]}]}])
    chat = api.start("support")
    turn = chat.say("anns-token", script(("log_in", {})))
    assert uses(turn) == [("done", f'["{HIDDEN}", {{"token": "{HIDDEN}"}}]')]
    assert (shop.requests[0].headers["X-Token"], shop.requests[0].body) == ("anns-token", b'{"token":"anns-token"}')
    assert "anns-token" not in json.dumps([chat.turns(), model.requests()])


def kinds(url):
    return [
        {"name": "http", "http": url},
        {"name": "hook", "webhook": {"url": url, "secret": "shop"}},
        {"mcp": {"url": url, "tools": ["find"]}},
    ]


def test_a_builder_cannot_save_a_private_address(deploy, workspace, shop):
    builder = Caller("member", "1", "Member", workspace.pk, "builder")
    step = {"type": "http", "calls": [{"name": "get", "actions": "*", "url": shop.url}]}
    for keys in [*({"tools": [tool]} for tool in kinds(shop.url)), {"packages": [{"steps": [step]}]}]:
        with pytest.raises(Invalid, match="is a private address"):
            deploy(caller=builder, **keys)


def test_without_the_operators_leave_nothing_reaches_a_private_address(with_tools, shop, secret, elsewhere, caplog):
    chat = with_tools(*kinds(shop.url))
    PrivateOrigin.objects.filter(origin=shop.url).update(workspace=elsewhere)
    refusal = "it is a private address, which no administrator has allowed."
    results = call_all(chat, ("http", {}), ("hook", {}))
    assert results == [("failed", f"Error: {shop.url} cannot be reached: {refusal}")] * 2
    assert f"The MCP server {shop.url} cannot be used: {refusal}" in caplog.text
    assert shop.requests == []


def test_a_redirect_to_another_server_is_not_followed(with_tools, shop, secret):
    with Shop() as other:
        shop.answer = lambda request: (307, {"Location": other.url}, b"")
        results = call_all(with_tools(*kinds(shop.url)), ("http", {}), ("hook", {}))
    assert all("a redirect, which is not followed" in result for _, result in results)
    assert len(shop.requests) > 2 and other.requests == []
