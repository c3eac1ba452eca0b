import json
import sys

import psutil
import pytest

from agentplatform.asgi import application
from builder.caller import Caller
from builder.models import ApiKey, Connection
from runtime.tools.mcp import connections
from tests.own_tools import crm as crm_module
from tests.own_tools.crm import LONG_NAME
from tests.own_tools.shop import HIDDEN, Shop, call, call_all, shown_to
from tests.support.clients import Api
from tests.support.servers import eventually, serving

BOTH_PROTOCOLS = pytest.mark.parametrize("crm", [False, True], ids=["new", "old"], indirect=True)
WITH_SESSIONS = pytest.mark.parametrize("crm", [True], ids=["old"], indirect=True)
FOUND = ("done", "Ann is customer 7")


def of(crm, *names, headers=None, **keys):
    return {"mcp": {"url": crm.url, "tools": list(names), "headers": headers}, **keys}


def find(chat):
    return call(chat, "find_customer", name="Ann")


@BOTH_PROTOCOLS
def test_only_whitelisted_tools_are_shown_and_run(with_tools, crm, model):
    chat = with_tools(of(crm, "find_customer", "move", "photo"))
    found, moved, photo, failed, wrong, unlisted = call_all(
        chat,
        ("find_customer", {"name": "Ann"}),
        ("move", {"customer": "Ann", "to": {"city": "Oslo"}}),
        ("photo", {}),
        ("find_customer", {"name": "nobody"}),
        ("move", {"customer": "Ann", "to": {}}),
        ("delete_everything", {}),
    )
    assert (found, moved) == (FOUND, ("done", "Ann lives in Oslo"))
    assert photo == ("done", "Ann\n[Left out: image content, which is not text.]")
    assert failed[0] == "failed" and "No such customer" in failed[1]
    assert wrong == ("failed", "Error: Wrong arguments. to: 'city' is a required property.")
    assert "is not available" in unlisted[1] and len(crm.sent("tools/call")) == 4
    assert list(shown_to(model)) == ["find_customer", "move", "photo"]
    assert shown_to(model)["find_customer"]["description"] == "Find a customer by name."


def test_odd_long_and_clashing_names_are_made_valid(with_tools, crm, model):
    theirs = ["crm.search", "crm_search", LONG_NAME]
    ours = ["crm_search", "crm_search_2", "crm_" + "x" * 60]
    assert call_all(with_tools(of(crm, *theirs)), *((name, {}) for name in ours)) == [("done", each) for each in theirs]


@BOTH_PROTOCOLS
def test_one_connection_serves_many_conversations_and_parallel_calls(with_tools, api, crm):
    assert find(with_tools(of(crm, "find_customer", "meet"), user="ann")) == FOUND
    assert call_all(api.start("support", user="bob"), *[("meet", {"party": 3})] * 3) == [("done", "met")] * 3
    assert len(crm.sent("server/discover")) == len(crm.sent("tools/list")) == 1
    assert len({request.params["_meta"]["idempotency_key"] for request in crm.sent("tools/call")}) == 4


@WITH_SESSIONS
def test_users_with_bound_headers_share_no_session(with_tools, api, crm, secret):
    headers = {"X-User": {"bind": "user.id"}, "Authorization": {"secret": "shop"}}
    ann, bob = with_tools(of(crm, "header", headers=headers), user="ann"), api.start("support", user="bob")
    assert [call(chat, "header", name="x-user")[1] for chat in (ann, bob, ann)] == ["ann", "bob", "ann"]
    first, second, third = (request.session for request in crm.sent("tools/call"))
    assert first == third != second
    assert call(ann, "header", name="authorization") == ("done", HIDDEN)
    assert "is not available" in call(api.start("support"), "header", name="x-user")[1]


@WITH_SESSIONS
def test_workspaces_share_no_session(with_tools, deploy, server, crm, elsewhere, model):
    assert find(with_tools(of(crm, "find_customer"))) == FOUND
    operator = Caller.terminal(elsewhere.pk)
    connection = Connection(name="main", provider="openai-compatible", base_url=model.url, model="scripted")
    connection.prepare(operator, model.KEY)
    connection.store(operator)
    deploy(caller=operator, tools=[of(crm, "find_customer", approval="none")])
    with Api(server, ApiKey(workspace=elsewhere).issue()) as theirs:
        assert find(theirs.start("support")) == FOUND
    assert len({request.session for request in crm.sent("tools/call")}) == 2


def test_a_bound_argument_goes_to_the_tools_that_take_it(with_tools, crm, model, caplog):
    chat = with_tools(of(crm, "move", "find_customer", bind={"customer": "user.id"}), user="ann")
    assert call(chat, "move", customer="bob", to={"city": "Oslo"}) == ("done", "ann lives in Oslo")
    assert find(chat) == FOUND and crm.sent("tools/call")[-1].params["arguments"] == {"name": "Ann"}
    assert list(shown_to(model)["move"]["parameters"]["properties"]) == ["to"]
    misspelt = with_tools(of(crm, "move", bind={"custmer": "user.id"}), user="ann")
    assert "is not available" in call(misspelt, "move", customer="bob", to={"city": "Oslo"})[1]
    assert 'takes the bound "custmer"' in caplog.text


@WITH_SESSIONS
@pytest.mark.parametrize("status", [None, 400])
def test_a_server_that_forgot_the_session_gets_a_new_one(with_tools, crm, status):
    assert find(chat := with_tools(of(crm, "find_customer"))) == FOUND
    crm.restart()
    crm.status_for = lambda request: request.session in crm.forgotten and status
    assert find(chat) == FOUND and len(crm.sent("initialize")) == 2


@BOTH_PROTOCOLS
def test_a_call_that_may_have_run_is_not_sent_again(with_tools, crm):
    chat = with_tools(of(crm, "find_customer"), of(crm, "meet", timeout_ms=500))
    assert find(chat) == FOUND
    outcomes = {}
    for status in (200, 500, 401):
        crm.status_for = lambda request, status=status: request.method == "tools/call" and status
        outcomes[status] = call(chat, "find_customer", name=str(status))
    assert outcomes[200][0] == outcomes[500][0] == "unknown"
    assert outcomes[401] == ("failed", f"Error: The MCP server {crm.origin} failed: it answered with HTTP status 401.")
    crm.status_for = lambda request: None
    assert find(chat) == FOUND
    assert call(chat, "meet", party=2)[0] == "unknown"
    assert find(chat) == FOUND and len(crm.sent("tools/call")) == 7


def test_servers_that_are_down_or_hang_take_only_their_own_tools(with_tools, crm, shop, model, caplog):
    shop.answer = lambda request: shop.hang() if request.path == "/hang" else (200, {}, b"<html>")
    with Shop() as gone:
        others = [{"mcp": {"url": url, "tools": ["a"]}} for url in (gone.url, shop.url)]
    hanging = {"mcp": {"url": shop.url + "/hang", "tools": ["b"]}, "timeout_ms": 200}
    unlisted = {"mcp": {"server": "files", "tools": ["c"]}}
    chat = with_tools(*others, hanging, unlisted, of(crm, "find_customer", "fnd_customer"), "calculator")
    assert find(chat) == find(chat) == FOUND
    assert set(shown_to(model)) == {"calculator", "find_customer"}
    assert "out of reach" in model.requests()[-1]["messages"][0]["content"]
    assert [request.path for request in shop.requests].count("/hang") == 1
    for cause in (
        f"{gone.url} cannot be used: no connection.",
        "cannot be used: Unexpected content type",
        "did not answer within 0.2 s.",
        "files cannot be used: no administrator has listed it in AGENTPLATFORM_MCP_SERVERS.",
        'has no tool "fnd_customer". Did you mean "find_customer"?',
    ):
        assert cause in caplog.text


@WITH_SESSIONS
def test_a_connection_lists_again_and_closes_when_idle_but_never_under_a_call(with_tools, crm, monkeypatch):
    monkeypatch.setattr(connections, "RELIST_SECONDS", 0.05)
    chat = with_tools(of(crm, "meet"))
    events = chat.stream('[[call meet {"party": 2}]][[results]]')
    next(events)
    eventually(lambda: crm.sent("tools/call") and len(crm.sent("tools/list")) > 1)
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0)
    eventually(lambda: all(target.url != crm.url for _, target in list(connections.pool)))
    monkeypatch.undo()
    assert not crm.sent("DELETE")
    assert call(chat.api.start("support"), "meet", party=2) == ("done", "met")
    assert list(events)[-1]["turn"]["text"] == "met\n"
    assert eventually(lambda: crm.sent("DELETE"))[0].session == crm.sent("tools/call")[0].session


def test_all_pages_are_listed_and_a_schema_that_cannot_be_checked_is_left_to_the_server(with_tools, shop, model):
    schemas = {"old": {"properties": {"pair": {"items": [{}, {}]}}}, "odd": {"properties": None, "required": None}}

    def answer(request):
        """No server of the SDK's would send these."""
        asked = json.loads(request.body)
        name = (params := asked.get("params", {})).get("cursor", "old")
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {},
                "serverInfo": {"name": "", "version": ""},
            },
            "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"} | schemas[name]}]},
            "tools/call": {"content": [], "structuredContent": params.get("arguments")},
        }
        results["tools/list"] |= {"nextCursor": "odd"} if name == "old" else {}
        result = results.get(asked["method"])
        return {"jsonrpc": "2.0", "id": asked["id"], "result": result} if result else (202, {}, b"")

    shop.answer = answer
    chat = with_tools({"mcp": {"url": shop.url, "tools": ["old", "odd"]}})
    assert call_all(chat, ("old", {"pair": 1}), ("odd", {"a": 2})) == [("done", '{"pair":1}'), ("done", '{"a":2}')]
    assert shown_to(model)["odd"]["parameters"] == {"type": "object"}


@WITH_SESSIONS
def test_a_local_server_is_kept_and_restarted_and_all_close_at_shutdown(with_tools, key, crm, settings, monkeypatch):
    command = {"command": sys.executable, "args": [crm_module.__file__], "env": {"CRM_MODE": "test"}}
    monkeypatch.setenv("AGENTPLATFORM_MCP_SERVERS", json.dumps({"crm": command}))
    with_tools({"mcp": {"server": "crm", "tools": ["process"]}}, of(crm, "move"))
    with serving(application, lifespan="off") as settings.PUBLIC_URL, Api(settings.PUBLIC_URL, key) as api:
        chat = api.start("support")
        first, second = (json.loads(call(chat, "process")[1]) for _ in range(2))
        assert first == second and first["environment"]["CRM_MODE"] == "test"
        assert not any(name.startswith("AGENTPLATFORM") for name in first["environment"])
        psutil.Process(first["pid"]).kill()
        eventually(lambda: not psutil.pid_exists(first["pid"]))
        third = json.loads(call(chat, "process")[1])
        assert third["pid"] != first["pid"] and not crm.sent("DELETE")
    assert not psutil.pid_exists(third["pid"]) and len(crm.sent("DELETE")) == 1


def test_a_malformed_list_of_local_servers_stops_every_command(installation):
    installation.env["AGENTPLATFORM_MCP_SERVERS"] = '{"crm": {"comand": "crm"}}'
    done = installation.run("key", "create", check=False)
    assert done.returncode and "AGENTPLATFORM_MCP_SERVERS must be JSON" in done.stderr and "comand" in done.stderr
