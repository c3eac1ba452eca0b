"""HTTP calls and LangChain tasks."""

import json
from urllib.parse import parse_qsl

import pytest

from builder.models import Secret
from builder.registry import built_in_tools
from builder.spec.llm import LlmStep
from tests.importers.eddi.exports import (
    HEARD,
    call,
    calls,
    condition,
    export,
    output,
    outputs,
    properties,
    rule,
    rules,
    says,
    task,
)  # fmt: skip

INPUT = "[[${memory.current.input}]]"
KEY = "k3y/0123456789+abcdef"


def test_what_a_user_wrote_stays_in_its_place(imported, shop):
    text = 'a/b&c=d", "admin": "<e>'
    chat = imported(
        HEARD,
        calls(
            f"{shop.url}/v1/",
            call("a", path=f"find/{INPUT}?q={INPUT}", headers={"X-Text": f"is {INPUT}"}),
            call("b", method="post", contentType="application/json", body=f'{{"text": "{INPUT}"}}'),
            call("c", method="put", headers={"content-type": "application/x-www-form-urlencoded"}, body=f"t={INPUT}"),
            call("d", method="patch", contentType="text/xml", body=f"<t>{INPUT}</t>"),
        ),
    )
    chat.say(text)
    a, b, c, d = shop.requests
    assert (a.path.count("/"), a.query, a.headers["X-Text"]) == (3, [("q", text)], f"is {text}")
    assert (json.loads(b.body), parse_qsl(c.body.decode())) == ({"text": text}, [("t", text)])
    assert (d.body.count(b"<"), d.headers["Content-Type"]) == (2, "text/xml")


@pytest.mark.parametrize(
    ("request_keys", "sent"),
    [
        (
            {"headers": {"Authorization": f"Bearer {KEY}"}},
            lambda sent: sent.headers["Authorization"] == f"Bearer {KEY}",
        ),
        ({"headers": {"X-Auth": KEY}}, lambda sent: sent.headers["X-Auth"] == KEY),
        ({"method": "post", "body": json.dumps({"pass": KEY})}, lambda sent: json.loads(sent.body) == {"pass": KEY}),
        (
            {"method": "post", "body": json.dumps({"api_keys": [KEY]})},
            lambda sent: json.loads(sent.body) == {"api_keys": [KEY]},
        ),
        (
            {"headers": {"Authorization": "Basic [[${#encoder.base64(memory.current.input + ':0123456789')}]]"}},
            lambda sent: sent.headers["Authorization"] == "Basic aGk6MDEyMzQ1Njc4OQ==",
        ),
        ({"headers": {"X-Zugang": "tee0123456789!"}}, lambda sent: sent.headers["X-Zugang"] == "tee0123456789!"),
        ({"queryParams": {"z": "Qw0123456789x"}}, lambda sent: sent.query == [("z", "Qw0123456789x")]),
        ({"method": "post", "body": '{"Kennwort": "0123456789"}'}, lambda sent: b"0123456789" in sent.body),
        ({"queryParams": {"key": KEY}}, lambda sent: sent.query == [("key", KEY)]),
        (
            {"path": "/?a=1&api_key=k3y%2F0123456789%2Babcdef"},
            lambda sent: sent.query == [("a", "1"), ("api_key", KEY)],
        ),
        ({"path": "/hooks/Ab0123456789Ab0123456789"}, lambda sent: sent.path == "/hooks/Ab0123456789Ab0123456789"),
        ({"method": "post", "body": json.dumps({"a": {"password": KEY}})}, lambda sent: KEY.encode() in sent.body),
        ({"headers": {"X-Own": "[[${properties.apiKey}]]!"}}, lambda sent: sent.headers["X-Own"] == f"{KEY}!"),
        (
            {"headers": {"Authorization": "Basic [[${#encoder.base64('ann:0123456789')}]]"}},
            lambda sent: sent.headers["Authorization"] == "Basic YW5uOjAxMjM0NTY3ODk=",
        ),
    ],
)
def test_a_key_is_sent_but_kept_only_as_a_secret(imported, shop, request_keys, sent):
    shop.answer = lambda request: {"echo": [request.query, request.body.decode()]}
    steps = [properties({"name": "apiKey", "valueString": KEY})] if "X-Own" in str(request_keys) else []
    chat = imported(HEARD, *steps, calls(shop.url, call(**request_keys)))
    shown = json.dumps([chat.say("hi"), chat.properties, chat.warnings, chat.spec.dump()])
    assert sent(shop.requests[0])
    assert ("0123456789" not in shown, Secret.objects.count()) == (True, 1)


def test_keys_are_told_from_ordinary_values_and_a_blanked_one_is_placed(imported, shop):
    letters, digits = "kqzXnineabcdefghijklmn", "0123456789abcdef0123456789abcde2"
    body = {"productCode": "SUMMER-SALE-2024-EU", "sortKey": "created_at_2024_desc"}
    query = {"key": letters, "w": "[[${properties.owm}]]", "ids": "[[${properties.ids}]]"}
    chat = imported(
        HEARD,
        properties({"name": "owm", "valueString": digits}, {"name": "ids", "valueList": [1, 2]}),
        calls(shop.url, call(method="post", queryParams=query, body=json.dumps(body))),
        outputs(output("heard", f"SUMMER-SALE-2024-EU created_at_2024_desc {letters}")),
    )
    assert chat.say("hi")["text"] == "SUMMER-SALE-2024-EU created_at_2024_desc ••••••••"
    assert dict(shop.requests[0].query) == {"key": letters, "w": digits, "ids": "[1,2]"}
    assert not any(key in json.dumps(chat.spec.dump()) + chat.warnings for key in (letters, digits))
    assert ('outputs "heard" > messages 1' in chat.warnings, Secret.objects.count()) == (True, 2)


def test_a_tasks_retry_is_named(imported):
    assert "own ways apply: retry" in imported(HEARD, task({"retry": {"maxAttempts": 1}})).warnings


def test_an_address_that_the_agent_has_does_not_refuse_its_export(client, key, shop):
    headers = {"Authorization": f"Bearer {key}"}

    def post(content):
        return client.post("/api/v1/apply/", content, "application/octet-stream", headers=headers).json()

    post(export(HEARD, calls(shop.url, call())))
    exported = client.get("/api/v1/agents/support/export/", headers=headers).content
    again = post(exported)
    assert (again["version"], "by applying this file" in "".join(again["warnings"])) == (1, True)
    assert "is a private address" in post(exported.replace(b"127.0.0.1", b"127.0.0.2"))["error"]["message"]


def test_a_key_that_was_not_exported_is_asked_for(imported, shop):
    chat = imported(HEARD, calls(shop.url, call(headers={"X-Key": "${vault:REDACTED}"}, path="/${vault:crm}")), v6=True)
    chat.say("hi")
    assert (shop.requests, Secret.objects.count()) == ([], 0)
    assert 'no secret "127-0-0-1-x-key" yet' in chat.warnings
    assert 'no secret "crm" yet' in chat.warnings


def test_only_a_success_is_saved_and_the_next_turn_can_read_it(imported, shop):
    shop.answer = lambda request: (int(request.query[0][1]), {}, {"word": "yes"})
    missing = {"name": "missing", "valueBoolean": True, "httpCodeValidator": {"runOnHttpCode": [404]}}
    after = {"propertyInstructions": [{"name": "word", "fromObjectPath": "ask.word"}, missing]}
    chat = imported(
        HEARD,
        calls(shop.url, call(keys={"postResponse": after}, queryParams={"status": INPUT})),
        rules(rule("saved", condition("dynamicvaluematcher", valuePath="memory.current.httpCalls.ask"))),
        outputs(output("heard", "Before: [[${memory.last.httpCalls.ask.word}]]")),
        "templating",
    )
    assert (chat.say("200")["actions"], chat.properties) == (["heard", "saved"], {"word": "yes"})
    assert ((turn := chat.say("404"))["actions"], turn["text"]) == (["heard"], "Before: yes")
    assert chat.properties == {"word": "yes", "missing": True}


def test_messages_and_quick_replies_are_built_from_an_answer(imported, shop):
    shop.answer = lambda request: {"teas": [{"id": "1), evil(", "name": "Green"}, {"id": 2, "name": "Black"}]}
    each = {"pathToTargetArray": "ask.teas", "iterationObjectName": "tea"}
    reply = {"quickReplyValue": "{tea.name}", "quickReplyExpressions": "property(tea({tea.id}))"}
    after = {
        "outputBuildInstructions": [each | {"outputValue": "We have {tea.name}."}],
        "qrBuildInstructions": [each | reply | {"templateFilterExpression": "${tea.name} != 'Black'"}],
    }
    start = call(actions=["CONVERSATION_START"], keys={"postResponse": after})
    chat = imported(HEARD, calls(shop.url, start), v6=True)
    assert chat.opening["text"] == "We have Green.\n\nWe have Black."
    assert [each["label"] for each in chat.opening["quick_replies"]] == ["Green"]
    assert (chat.say("Green")["text"], chat.properties) == ("", {"tea": "1 evil"})


def test_calls_follow_their_actions_and_fire_and_forget_comes_last(imported, shop):
    batch = {"pathToTargetArray": "context.ids", "iterationObjectName": "id", "templateFilterExpression": "${id > 1}"}
    forgotten = {"fireAndForget": True, "preRequest": {"batchRequests": batch, "delayBeforeExecutingInMillis": 1}}
    chat = imported(
        rules(rule("go", says("*"), actions=["log", "first", "second"])),
        calls(
            shop.url,
            call("log", ["log"], forgotten, method="post", path="/log/[[${id}]]"),
            call("b", ["second"], path="/b"),
            call("a", ["first"], path="/a"),
        ),
    )
    chat.say("hi", context={"ids": [1, 2, 3]})
    assert [each.path for each in shop.requests] == ["/a", "/b", "/log/2", "/log/3"]


def test_a_read_is_retried_and_a_side_effect_is_not(imported, shop):
    shop.answer = lambda request: (503, {}, {}) if request.method == "POST" else {"state": f"s{len(shop.requests)}"}
    polling = [{"valuePath": "ask.state", "equals": "s2", "trueIfNoMatch": True}]
    retry = {"exponentialBackoffDelayInMillis": 1, "responseValuePathMatchers": polling}
    keys = {"postResponse": {"retryHttpCallInstruction": retry}}
    chat = imported(HEARD, calls(shop.url, call(keys=keys), call("pay", keys=keys, method="post")))
    chat.say("hi")
    assert [each.method for each in shop.requests] == ["GET", "GET", "POST"]
    assert 'not retried unless you mark it idempotent: request "pay"' in chat.warnings


def test_a_request_is_never_sent_with_a_gap_or_to_a_chosen_host(imported, shop):
    gap = call("gap", method="post", body="[[${#dates.createNow()}]]")
    chat = imported(HEARD, calls(shop.url, gap, call("host", path=f"http://{INPUT}/")))
    chat.say("hi")
    assert not shop.requests
    assert 'dates:createNow: request "gap"' in chat.warnings
    assert 'a host that is a template: request "host"' in chat.warnings


def test_a_builder_can_import_a_private_address_but_not_reach_it(api, shop):
    answer = api.post("/apply/", content=export(HEARD, calls(shop.url, call())))
    assert f"{shop.url} is a private address" in "".join(answer.json()["warnings"])
    turn = api.start("support").say("hi")
    assert (shop.requests, turn["messages"][0]["status"]) == ([], "failed")


def test_a_task_answers_through_the_default_connection(imported, connection, model):
    parameters = {"apiKey": "sk-0123456789abcdefgh", "modelName": "gpt-4o", "temperature": "0.2", "timeout": "15000"}
    prompts = {"systemMessage": "Serve [[${city}]].", "prompt": f"Answer: {INPUT}"}
    chat = imported(HEARD, task({"conversationHistoryLimit": 2}, **parameters, **prompts), context={"city": "Wien"})
    assert chat.say("one", "two", "three")["text"]
    sent = model.requests()[-1]
    assert (sent["model"], sent["temperature"], len(sent["messages"])) == ("scripted", 0.2, 4)
    assert (sent["messages"][0]["content"][:11], sent["messages"][-1]["content"]) == ("Serve Wien.", "Answer: three")
    assert 'no connection for the model "gpt-4o"' in chat.warnings
    assert (Secret.objects.get().name, "sk-0" in chat.warnings + str(chat.spec)) == ("openai-apikey", False)


def test_an_unshown_answer_is_read_as_an_object(imported, connection):
    after = {"propertyInstructions": [{"name": "mood", "fromObjectPath": "verdict.mood"}]}
    keys = {"responseObjectName": "verdict", "postResponse": after}
    chat = imported(HEARD, task(keys, addToOutput="false", convertToObject="true"))
    assert (chat.say('[[say {"mood": "glad"}]]')["text"], chat.properties) == ("", {"mood": "glad"})


@pytest.mark.parametrize(
    ("enabled", "listed", "names"),
    [
        (True, [], None),
        (True, ["Calculator", "usermemory"], ["calculator"]),
        (True, ["usermemory"], []),
        (False, [], []),
    ],
)
def test_an_empty_whitelist_means_all_tools_if_they_are_enabled(apply, enabled, listed, names):
    job = apply(
        export(HEARD, task({"enableBuiltInTools": enabled, "builtInToolsWhitelist": listed}, addToOutput="false"))
    )
    step = next(job.version.spec.steps(LlmStep))
    assert (set(step.tool_names), step.add_to_output) == (set(built_in_tools() if names is None else names), enabled)
    assert ("usermemory" in "".join(job.warnings)) == bool(listed)


def test_a_call_becomes_a_tool_that_needs_approval(imported, connection, shop, api):
    about = {"description": "Refund an order.", "parameters": {"order": "Its number.", "why": "The reason."}}
    body = '{"reason": "{why}", "by": "{userInfo.userId}", "kind": "full"}'
    refund = call("refund", [], about, method="post", path="/orders/{order}", body=body, headers={"X-Api-Key": KEY})
    imported(HEARD, calls(shop.url, refund), task(), v6=True)
    arguments = {"order": "7", "reason": "late", "kind": "full"}
    turn = api.start("support", user="ann").say(f"[[call refund {json.dumps(arguments)}]]")
    api.post(f"/approvals/{turn['approvals'][0]['id']}/", json={"decision": "approve"})
    (sent,) = shop.requests
    assert (sent.path, sent.headers["X-Api-Key"]) == ("/orders/7", KEY)
    assert json.loads(sent.body) == {"reason": "late", "kind": "full", "by": "ann"}


def test_a_key_in_a_prompt_or_in_a_tools_address_is_kept_out_of_the_agent(apply, shop):
    look = call("look", [], {"parameters": {"city": "Which."}}, path="/?appid=0123456789&q={city}")
    job = apply(export(HEARD, calls(shop.url, look), task(systemMessage="Use sk-abcdefgh0123456789."), v6=True))
    step = next(job.version.spec.steps(LlmStep))
    assert (step.prompt, step.tools[0].http.url) == ("Use ••••••••.", f"{shop.url}/?q={{city}}")
    assert step.tools[0].http.query["appid"].secret in Secret.objects.values_list("name", flat=True)


def test_an_mcp_server_gives_its_listed_tools(apply):
    server = {"mcpServerUrl": "https://crm.example/mcp", "apiKey": KEY, "toolsWhitelist": ["find"]}
    job = apply(
        export(HEARD, ("mcpcalls", server), ("mcpcalls", {"mcpServerUrl": "https://x.example"}), task(), v6=True)
    )
    (tool,) = job.version.spec.tools()
    assert (tool.mcp.tools, tool.mcp.headers["Authorization"].secret) == (["find"], Secret.objects.get().name)
    assert "no list of the tools" in "".join(job.warnings)
