import asyncio
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from builder.models import ApiKey
from tests.support.shop import call


@pytest.fixture
def ask(server, key):
    """Make one call of the official client. Each connects anew, as after a restart."""

    async def ask(method, *arguments, key):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"{server}/mcp", http_client=http)) as client,
        ):
            try:
                return await getattr(client, method)(*arguments)
            except MCPError as error:
                return error

    return lambda *arguments, key=key: asyncio.run(ask(*arguments, key=key))


@pytest.fixture
def say(ask):
    return lambda message, tool="support", **more: ask("call_tool", tool, {"message": message, **more})


def test_the_tools_are_the_agents_that_the_key_may_use(ask, agent, deploy, workspace):
    deploy("2024", description="Knows orders.")
    other, support = ask("list_tools").tools
    assert (other.name, other.title, other.description, support.name) == ("2024", "2024", "Knows orders.", "support")
    assert support.input_schema["required"] == ["message"]
    limited = ApiKey(workspace=workspace, agent=agent).issue()
    assert [tool.name for tool in ask("list_tools", key=limited).tools] == ["support"]
    assert isinstance(ask("call_tool", "2024", {"message": "hi"}, key=limited), MCPError)


def test_a_conversation_goes_on_by_its_id_and_only_with_its_agent(say, agent, deploy, model):
    first = say("I am Ann [[say Hello Ann.]]")
    conversation = first.structured_content["conversation"]
    assert first.content[0].text == "Hello Ann."
    assert conversation in first.content[1].text
    assert say("Who am I?", conversation=conversation).structured_content["number"] == 2
    assert model.requests()[-1]["messages"][-2]["content"] == "Hello Ann."
    deploy("Other")
    assert say("hi", "other", conversation=conversation).is_error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "message: is required"),
        ({"message": " "}, "must not be empty"),
        ({"message": "hi", "conversation_id": "1"}, 'Did you mean "conversation"?'),
        ({"message": "hi", "conversation": "gone"}, "no such conversation"),
        ({"message": "[[status 400]]"}, "400"),
    ],
)
def test_a_failure_is_a_result_that_names_its_cause(ask, agent, arguments, cause):
    result = ask("call_tool", "support", arguments)
    assert result.is_error
    assert cause in result.content[0].text


def test_the_users_approval_is_decided_by_its_id_and_only_once(say, refunds, shop):
    refunds()
    asked = say(call())
    [approval] = asked.structured_content["approvals"]
    assert approval["id"] in asked.content[-1].text
    assert say("yes", conversation=asked.structured_content["conversation"]).is_error
    assert say("yes", approval=approval["id"]).content[0].text == "receipt for A-1\n"
    assert say("yes", approval=approval["id"]).is_error
    assert shop.orders == ["A-1"]


def test_no_key_decides_for_staff_through_a_model(say, refunds, shop):
    refunds(approval="staff")
    [approval] = say(call()).structured_content["approvals"]
    assert say("yes", approval=approval["id"]).is_error
    assert shop.orders == []


def test_a_client_of_an_earlier_protocol_needs_a_key_but_no_session(server, api, agent, client_with):
    params = {"name": "support", "arguments": {"message": "[[say Hi.]]"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
    assert api.post(f"{server}/mcp/", json=request, headers=headers).json()["result"]["content"][0]["text"] == "Hi."
    assert client_with().post(f"{server}/mcp", json=request, headers=headers).status_code == 401
    assert api.post(f"{server}/mcp", json=request, headers=headers | {"Origin": "https://a.example"}).status_code == 403
    assert api.get(f"{server}/mcp").status_code == 405


def test_a_server_that_nobody_asks_loads_no_sdk(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTPLATFORM_HOME", str(tmp_path))
    check = "import sys, agentplatform.asgi as a; a.warm_up(); print({'mcp', 'openai'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_what_staff_write_comes_with_the_next_result(say, api, agent):
    conversation = say("hi").structured_content["conversation"]
    api.post(f"/conversations/{conversation}/staff-messages/", json={"text": "Hello.", "name": "Ann"})
    assert say("Anybody?", conversation=conversation).content[0].text.startswith("Ann: Hello.")


def test_a_body_that_is_not_json_is_refused_in_the_usual_shape(server, api):
    response = api.post(f"{server}/mcp", data={"message": "hi"})
    assert (response.status_code, response.json()["error"]["code"]) == (415, "unsupported_media_type")
