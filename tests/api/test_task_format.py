"""EDDI's task format."""

import pytest

from builder import crypto
from builder.models import Connection, Step
from builder.registry import built_in_tools

EXAMPLE = """{
  "tasks": [
    {
      "actions": ["send_message"],
      "id": "openai",
      "type": "openai",
      "description": "Integration with OpenAI API",
      "parameters": {
        "systemMessage": "Quote https://example.com // as typed",
        "addToOutput": "true",
        "apiKey": "sk-private",
        "modelName": "gpt-4o",
        "timeout": "15000",
        "temperature": "0.7",
        "logRequests": "false",
        "logResponses": "true"
      },
      "enableBuiltInTools": true, // 🆕 NEW
      "builtInToolsWhitelist": [
        // 🆕 NEW
        "calculator",
        "datetime"
      ],
      "conversationHistoryLimit": 20 // 🆕 NEW
    }
  ]
}"""
PATH = "langchain-tasks/"


def task(key="sk-private", parameters=(), **keys):
    return {"type": "openai", "parameters": {"apiKey": key, **dict(parameters)}, **keys}


def test_every_setting_arrives_and_the_key_becomes_a_connection(rest):
    response = rest.post(PATH, EXAMPLE, content_type="application/json")
    assert response.status_code == 201, response.content
    [created] = response.json()["tasks"]
    assert created == {
        "id": created["id"],
        "created_at": created["created_at"],
        "package": None,
        "type": "llm",
        "name": "",
        "task_id": "openai",
        "description": "Integration with OpenAI API",
        "actions": ["send_message"],
        "prompt": "Quote https://example.com // as typed",
        "prompt_template": "",
        "model": {"connection": "openai", "name": "gpt-4o", "temperature": 0.7, "timeout_ms": 15000},
        "fallbacks": [],
        "summarize_history": False,
        "knowledge": [],
        "handoffs": ["*"],
        "pipelines": [],
        "prompts": [],
        "history": 20,
        "steps": [],
        "team": [],
        "start": "",
        "tools": ["calculator", "datetime"],
        "enable_tools": True,
        "add_to_output": True,
        "log_requests": False,
        "message": "",
        "log_responses": True,
    }
    assert crypto.unseal(Connection.objects.get().sealed_key) == "sk-private"
    assert "sk-private" not in str([*Step.objects.values(), *Connection.objects.values()])


def test_an_identical_connection_is_reused_and_none_is_altered(rest):
    names = [rest.ok("post", PATH, task(key))["model"]["connection"] for key in ("sk-a", "sk-b", "sk-a", "")]
    assert names == ["openai", "openai-2", "openai", "openai"]
    assert [crypto.unseal(each.sealed_key) for each in Connection.objects.all()] == ["sk-a", "sk-b"]


def test_an_address_is_taken_too(rest, connection, model):
    local = task(model.KEY, {"baseUrl": model.url}, type="openai-compatible")
    assert rest.ok("post", PATH, local)["model"]["connection"] == "main"


@pytest.mark.parametrize(
    ("keys", "all_tools"),
    [
        ({"enableBuiltInTools": True}, True),
        ({"enableBuiltInTools": "true", "builtInToolsWhitelist": []}, True),
        ({}, False),
    ],
)
def test_an_empty_whitelist_means_every_tool_if_tools_are_enabled(rest, keys, all_tools):
    created = rest.ok("post", PATH, task(**keys))
    assert (created["enable_tools"], created["tools"]) == (all_tools, built_in_tools() if all_tools else [])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (task(builtInToolsWhitelist=["telepathy"]), 'builtInToolsWhitelist[0]: there is no tool "telepathy".'),
        (task(type="oracle"), 'type: there is no provider "oracle".'),
        (task(parameters={"temperature": "hot"}), "parameters.temperature: must be a number"),
        (task(parameters={"timeout": "5"}), "parameters.timeout: must be greater than or equal to 100"),
        (task(parameters={"sytemMessage": ""}), 'parameters.sytemMessage: unknown key. Did you mean "system_message"?'),
        (task("sk-\nprivate"), "parameters.apiKey: A key is one line"),
        (task(""), "parameters.apiKey: This provider needs a key."),
        (task(conversationHistoryLimit=-2), "conversationHistoryLimit: must be greater than or equal to -1"),
    ],
)
def test_one_bad_task_is_named_and_nothing_is_stored(rest, bad, message):
    answer = rest.refused(400, "post", PATH, {"tasks": [task(), bad]})
    assert answer.startswith(f"tasks[1].{message}")
    assert "private" not in answer
    assert not Step.objects.exists()
    assert not Connection.objects.exists()
