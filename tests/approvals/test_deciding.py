import threading
from datetime import UTC, datetime, timedelta

import pytest

from builder.errors import Invalid
from builder.models import ApiKey
from runtime.turns.running import runs
from tests.support.acting import decide, listed, paused, statuses
from tests.support.clients import events_of
from tests.support.servers import eventually
from tests.support.shop import call


def test_a_call_pauses_its_turn_with_labelled_arguments_and_runs_once_approved(api, refunds, shop, model):
    refunds(bind={"customerId": "user.id"})
    chat = api.start("support", user="ann")
    turn = chat.say(call(amount=19.5))
    [approval] = turn["approvals"]
    assert (turn["status"], statuses(turn), shop.orders) == ("waiting_for_approval", ["waiting"], [])
    assert approval | {"id": "", "expires_at": ""} == {
        "type": "approval", "id": "", "tool": "refund", "title": "Refund", "kind": "user", "expires_at": "",
        "arguments": {"order": "A-1", "amount": 19.5}, "bound": {"customerId": "ann"},
        "labels": {"order": "Order", "amount": "Amount in euros", "customerId": "Customer id"},
    }  # fmt: skip
    assert chat.turns()[1] == turn

    turn = decide(api, approval).json()
    assert (turn["number"], turn["status"], turn["approvals"]) == (1, "completed", [])
    assert (turn["text"], statuses(turn)) == ("receipt for A-1\n", ["done"])
    assert [request.body for request in shop.requests] == [{"order": "A-1", "amount": 19.5, "customerId": "ann"}]
    assert len(model.requests()) == 2  # The reply that made the call was not asked for again.


def test_a_pause_holds_no_task_and_no_connection(api, refunds):
    refunds()
    *_, approval, done = api.start("support").stream(call())
    assert (done["turn"]["status"], done["turn"]["approvals"]) == ("waiting_for_approval", [approval])
    eventually(lambda: not runs)
    with api.stream("POST", f"/approvals/{approval['id']}/", json={"decision": "approve", "stream": True}) as response:
        assert [event["type"] for event in events_of(response)] == ["tool_call", "tool_result", "delta", "done"]


@pytest.mark.parametrize(("kind", "who"), [("user", "the user"), ("staff", "staff")])
def test_rejecting_tells_the_model(api, refunds, shop, kind, who):
    refunds(approval=kind)
    turn = decide(api, paused(api.start("support"), call()), "reject").json()
    assert (turn["status"], statuses(turn), shop.orders) == ("completed", ["rejected"], [])
    assert f"rejected by {who}, so it did not run" in turn["text"]


def test_many_clicks_run_it_once(api, refunds, shop, pool):
    refunds()
    approval, together = paused(api.start("support"), call()), threading.Barrier(8)
    codes = pool.map(lambda _: (together.wait(), decide(api, approval).status_code)[1], range(8))
    assert (sorted(codes), shop.orders) == ([200] + [409] * 7, ["A-1"])
    late = decide(api, approval, "reject").json()["error"]
    assert late == {"code": "already_decided", "message": "This approval is already approved."}


def test_who_decided_and_when_is_kept(api, refunds, workspace, client_at):
    refunds(approval="staff")
    approval = paused(api.start("support"), call())
    decide(client_at(ApiKey(workspace=workspace, name="back office").issue()), approval)
    kept = api.get(f"/approvals/{approval['id']}/").json()
    assert (kept["status"], kept["decided_by"]) == ("approved", "API key back office")
    assert timedelta(0) < datetime.now(UTC) - datetime.fromisoformat(kept["decided_at"]) < timedelta(minutes=1)


def test_each_call_of_a_reply_has_its_own_approval(api, refunds, shop):
    refunds(shop.tool("note", approval="none"))
    first, second, third = api.start("support").say(call("A") + call("B") + call("C") + call("D", "note"))["approvals"]
    assert shop.orders == ["D"]
    turn = decide(api, second).json()
    assert (turn["approvals"], shop.orders) == ([first, third], ["D", "B"])
    decide(api, first, "reject")
    turn = decide(api, third).json()
    assert (statuses(turn), shop.orders) == (["rejected", "done", "done", "done"], ["D", "B", "C"])
    assert len({request.key for request in shop.requests}) == 3


def test_a_decision_made_while_another_call_runs_is_not_missed(api, refunds, shop, pool):
    refunds()
    shop.plan("A", "hold")
    first, second = api.start("support").say(call("A") + call("B"))["approvals"]
    answers = [pool.submit(decide, api, first)]
    eventually(lambda: shop.orders)
    answers.append(pool.submit(decide, api, second))
    eventually(lambda: not listed(api, "approvals", status="pending"))
    shop.released.set()
    assert [statuses(answer.result().json()) for answer in answers] == [["done", "done"]] * 2
    assert shop.orders == ["A", "B"]


def test_an_approval_does_not_cover_the_same_call_again(api, refunds, shop):
    refunds()
    chat = api.start("support")
    first = paused(chat, f"{call()} [[then]] {call()}")
    [second] = decide(api, first).json()["approvals"]
    assert (second["id"] != first["id"], shop.orders) == (True, ["A-1"])
    decide(api, second, "reject")
    paused(chat, call())
    assert shop.orders == ["A-1"]


def test_a_bad_decision_leaves_the_approval_open(api, refunds):
    refunds()
    approval = paused(api.start("support"), call())
    for body in ({}, {"decision": "yes"}, {"decision": "approve", "arguments": {"order": "B"}}):
        assert api.post(f"/approvals/{approval['id']}/", json=body).status_code == 400
    assert decide(api, {"id": "none"}).status_code == 404
    assert decide(api, approval).status_code == 200


@pytest.mark.parametrize(
    ("condition", "free", "held"),
    [
        ("amount > 50", [50, 49.99, "50", 0], [50.01, "51", 1e22, "1,000", "5e3", "fifty", True, [1], None]),
        ("amount <= 0", [0.01], [0, -5]),
        (["amount = all", "amount >= 100"], [99], ["all", " ALL ", 100]),
        ("amount != 5", [5, 5.0], [6, "five"]),
        ("amount = Yes", [False], [True, "yes"]),
        ("amount != no", [False], [True]),
        ("amount = 1", [2], [True, False]),
        ('amount = "all or nothing"', ["all"], ["all or nothing"]),
    ],
)
def test_the_need_can_depend_on_an_argument_and_doubt_means_asking(api, refunds, shop, condition, free, held):
    refunds(approval="staff", approval_if=condition)
    calls = [call(str(at), amount=amount) for at, amount in enumerate(free + held)]
    turn = api.start("support").say("".join([*calls, call("without an amount")]))
    assert statuses(turn) == ["done"] * len(free) + ["waiting"] * (len(held) + 1)
    assert len(shop.requests) == len(free)


@pytest.mark.parametrize(
    ("schema", "condition", "cause"),
    [
        ({}, "value = EUR and amount > 50", "one plain value"),
        ({}, "value = USD or GBP", "one plain value"),
        ({}, 'value = "USD" or "GBP"', "one plain value"),
        ({}, "value = USD, GBP", "one plain value"),
        ({"enum": ["EUR", "USD"]}, "value = UDS", "never that"),
        ({"type": "boolean"}, "value = on", "yes or no"),
        ({"type": ["number", "null"]}, "value = 50 euros", "a plain number"),
        ({"items": {"properties": {"unit": {"enum": ["kg"]}}}}, "value[0].unit = kilo", "never that"),
    ],
)
def test_a_test_that_could_never_hold_is_refused(deploy, schema, condition, cause):
    tool = {"name": "pay", "mock": {"result": "ok"}, "parameters": {"properties": {"value": schema}}}
    with pytest.raises(Invalid, match=cause):
        deploy(tools=[tool | {"approval": "staff", "approval_if": condition}])


@pytest.mark.parametrize(
    ("keys", "kinds"),
    [
        ({}, ["user"]),
        ({"access": "public"}, ["staff"]),
        ({"method": "GET"}, []),
        ({"method": "GET", "approval": "user"}, ["user"]),
        ({"approval": "none", "access": "public"}, []),
    ],
)
def test_who_is_asked(api, refunds, shop, keys, kinds):
    refunds(**keys)
    assert [approval["kind"] for approval in api.start("support").say(call())["approvals"]] == kinds
    assert len(shop.requests) == 1 - len(kinds)


def test_arguments_that_are_nested_too_deeply_go_back_to_the_model(api, refunds, shop):
    refunds(approval="none")
    turn = api.start("support").say(f'[[call refund {{"order": "A", "amount": {"[ " * 5000}{" ]" * 5000} }}]]')
    assert ("not a valid JSON object" in turn["messages"][0]["result"], shop.orders) == (True, [])
