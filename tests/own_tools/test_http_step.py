"""The `http` step of a rules agent."""

import json
import threading

import pytest

from builder import pipeline
from builder.errors import Invalid
from tests.engine.steps import HEARD, output, outputs
from tests.own_tools.shop import DROP, HIDDEN, TOKEN, uses

INPUT = "{{ memory.current.input }}"


def package(*calls, say="", **keys):
    step = {"type": "http", "calls": [{"name": "it", "actions": "heard"} | call for call in calls]}
    return [{"steps": [HEARD, step, outputs(output("heard", say, **keys))]}]


@pytest.fixture
def with_calls(api, deploy):
    def with_calls(*calls, body=None, **keys):
        deploy(packages=package(*calls, **keys))
        return api.start("support", **body or {})

    return with_calls


def test_later_calls_and_steps_read_the_answer(with_calls, shop):
    answers = {
        "/find": (200, {"X-Id": "7", "Set-Cookie": "a=b"}, {"cities": [{"id": 3}]}),
        "/3": (200, {}, b"{{ sun }}"),
    }
    shop.answer = lambda request: answers[request.path]
    find = {"name": "find", "url": shop.url + "/find", "arguments": {"q": INPUT}, "on_success": "found"}
    then = {
        "actions": "found",
        "url": shop.url + "/{id}",
        "arguments": {"id": "{{ properties.find.body.cities[0].id }}"},
    }
    idle = {"name": "idle", "actions": "other", "url": shop.url}
    say = "{{ properties.it.body }} {{ properties.it.status }} {{ properties.find.headers.x-id }}"
    chat = with_calls(find, then, idle, say=say)
    assert shop.requests == []
    turn = chat.say("Oslo")
    assert (turn["text"], turn["actions"]) == ("{{ sun }} 200 7", ["heard", "found"])
    assert [(request.path, request.query) for request in shop.requests] == [("/find", [("q", "Oslo")]), ("/3", [])]
    assert chat.properties == {} and "a=b" not in json.dumps(turn)


def test_a_users_text_stays_text_in_the_address_and_the_body(with_calls, shop):
    arguments = {"text": INPUT, "order": {"notes": [f"Said: {INPUT}"], "rush": False}}
    arguments["size"] = "{{ memory.current.input | size | json }}"
    arguments["quoted"] = "{{ memory.current.input | json }}"
    post = {"method": "POST", "url": shop.url + "/notes/{text}?copy={text}", "arguments": arguments}
    chat = with_calls(post | {"bind": {"by": "user.id"}}, say="{{ properties.it.error }}", body={"user": "ann"})
    chat.say(text := '/?&", "rush": true, "a": "{{ user.id }} {by}')
    (request,) = shop.requests
    assert request.path.count("/") == 2 and request.query == [("copy", text)]
    order = {"notes": [f"Said: {text}"], "rush": False}
    assert json.loads(request.body) == {"order": order, "size": len(text), "quoted": text, "by": "ann"}
    assert "part of an address" in chat.say("../admin")["text"] and len(shop.requests) == 1


def test_a_failure_triggers_its_actions_and_the_turn_goes_on(with_calls, shop):
    answers = {
        "404": (404, {}, {"why": "gone"}),
        "drop": DROP,
        "bad": (200, {"Content-Type": "application/json"}, b"{"),
    }
    shop.answer = lambda request: answers.get(request.path[1:]) or shop.hang()
    call = {"url": shop.url + "/{page}", "arguments": {"page": INPUT}, "timeout_ms": 500}
    say = "{{ properties.it.status }} {{ properties.it.body.why }} {{ properties.it.error }}"
    chat = with_calls(call | {"on_success": "good", "on_failure": "bad"}, say=say)
    turns = [chat.say(page) for page in [*answers, "hang"]]
    assert [turn["text"] for turn in turns] == [
        "404 gone The server answered with HTTP status 404.",
        f"0  Error: The connection to {shop.url} broke before the answer was complete.",
        "200  The server's answer is not valid JSON, or is too long.",
        "0  Error: The tool did not answer within 0.5 s.",
    ]
    assert all(turn["actions"] == ["heard", "bad"] for turn in turns)


def test_a_read_is_retried_while_the_server_is_away(with_calls, shop):
    statuses = [503, 429, 200, 404, 502, 502, 502]
    shop.answer = lambda request: (statuses.pop(0), {}, b"")
    chat = with_calls({"url": shop.url, "retries": 2, "retry_delay_ms": 1}, say="{{ properties.it.status }}")
    assert [chat.say("go")["text"] for _ in range(3)] == ["200", "404", "502"] and statuses == []


def test_a_write_in_doubt_is_not_sent_again_unless_it_is_idempotent(with_calls, shop):
    shop.answer = lambda request: DROP if len(shop.requests) < 3 else "paid"
    post, say = {"method": "POST", "url": shop.url}, "{{ properties.it.unknown }} {{ properties.it.body }}"
    chat = with_calls(post, say=say)
    assert chat.say("pay")["text"] == "true "
    assert "Staff must check" in uses(chat.say("pay"))[0][1] and len(shop.requests) == 1
    assert with_calls(post | {"idempotent": True}, say=say).say("pay")["text"] == "false paid"
    assert len({request.headers["Idempotency-Key"] for request in shop.requests[1:]}) == 1


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_write_must_be_in_the_live_version_too(with_calls, deploy, shop, is_kept):
    read, write = {"name": "read", "url": shop.url}, {"method": "POST", "url": shop.url}
    deployed = threading.Event()
    shop.answer = lambda request: deployed.wait(10)
    events = with_calls(read, write).stream("go")
    next(events)
    deploy(packages=package(write if is_kept else read))
    deployed.set()
    assert [status for status, _ in uses(list(events)[-1]["turn"])] == ["done", "done" if is_kept else "failed"]
    assert len(shop.requests) == 1 + is_kept


def test_a_resumed_turn_repeats_no_finished_request(api, deploy, connection, shop):
    shop.answer = lambda request: len(shop.requests)
    calls = [{"name": each, "actions": "heard", "method": each, "url": shop.url} for each in ("GET", "POST")]
    task = {"type": "llm", "actions": "heard", "tools": [{"name": "calculator", "approval": "user"}]}
    say = outputs(output("heard", "{{ properties.GET.body }} {{ properties.POST.body }}"))
    deploy(packages=[{"steps": [HEARD, {"type": "http", "calls": calls}, task, say]}])
    (approval,) = api.start("support").say('[[call calculator {"expression": "1"}]]')["approvals"]
    turn = api.post(f"/approvals/{approval['id']}/", json={"decision": "approve"}).json()
    assert turn["text"].endswith("1 2") and len(shop.requests) == 2


def test_a_list_gives_a_request_or_a_quick_reply_for_each_item(with_calls, shop):
    teas = [{"id": 1, "name": "Green"}, {"id": 2, "name": "Black"}]
    shop.answer = lambda request: teas if request.path == "/" else f"price{request.path}"
    buttons = {"from_path": "properties.teas.body", "label": "{{ item.name }}", "value": "tea {{ item.id }}"}
    each = {"for_each": "properties.teas.body", "url": shop.url + "/{id}", "arguments": {"id": "{{ item.id }}"}}
    say = "{{ properties.it | map: 'body' | join: ' ' }}"
    chat = with_calls({"name": "teas", "url": shop.url, "quick_replies": buttons}, each, say=say)
    turn = chat.say("teas")
    assert turn["text"] == "price/1 price/2"
    assert turn["quick_replies"] == [{"label": "Green", "value": "tea 1"}, {"label": "Black", "value": "tea 2"}]
    teas *= 26
    assert "more than 50 items" in chat.send("teas").json()["error"]["message"] and len(shop.requests) == 4
    teas *= 10
    assert "more than 500 items to show" in chat.send("teas").json()["error"]["message"]


def test_secrets_are_sent_and_never_shown(with_calls, shop, secret):
    shop.answer = lambda request: (200, {"X-Key": "anns-token"}, [TOKEN, "anns-token"])
    call = {"url": shop.url, "query": {"key": {"secret": "shop"}}, "bind": {"token": "properties.token"}}
    chat = with_calls(call, say="{{ properties.it.body | join: ' ' }}", ask={"name": "token", "kind": "secret"})
    assert "needs properties.token" in uses(chat.say("hello"))[0][1]
    assert chat.say("anns-token")["text"] == f"{HIDDEN} {HIDDEN}"
    assert shop.requests[0].query == [("token", "anns-token"), ("key", TOKEN)]
    assert "anns-token" not in json.dumps(chat.turns())


def test_a_missing_secret_is_a_warning(operator, shop):
    packages = package({"url": shop.url, "headers": {"Key": {"secret": "shop"}}})
    (warning,) = pipeline.wait(pipeline.apply(operator, {"name": "A", "packages": packages})).warnings
    assert 'no secret "shop"' in warning


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"url": "http://127.0.0.1/{city}"}, "not among its arguments"),
        ({"arguments": {"a": [{"b": "{{ x | nothing }}"}]}}, "unknown filter"),
        ({"arguments": {"a": 1}, "bind": {"a": "user.id"}}, "both in arguments and in bind"),
        ({"method": "POST", "retries": 1}, "only if it only reads"),
        ({"name": "a.b"}, "letters, digits"),
        ({"headers": {"X-City": INPUT}}, "is not a template"),
    ],
)
def test_a_faulty_call_is_refused_when_it_is_saved(deploy, keys, cause):
    with pytest.raises(Invalid, match=cause):
        deploy(packages=package({"url": "http://127.0.0.1/"} | keys))
