"""A waiting turn finishes on its version, but a side effect must be allowed by the live one."""

import pytest

from builder.models import Deployment
from tests.support.acting import decide, paused, statuses
from tests.support.servers import eventually
from tests.support.shop import call


def test_a_waiting_turn_finishes_on_its_version_and_the_next_takes_the_live_one(api, refunds, shop, model):
    refunds(prompt="First.")
    chat = api.start("support")
    approval = paused(chat, call())
    refunds(prompt="Second.")
    assert (decide(api, approval).json()["version"], shop.orders) == (1, ["A-1"])
    assert chat.say("hi")["version"] == 2
    assert [request["messages"][0]["content"] for request in model.requests()] == ["First.", "First.", "Second."]


@pytest.mark.parametrize(
    ("live", "runs"),
    [
        ({"approval": "none"}, True),
        ({"approval": "staff", "approval_if": "amount > 100"}, True),
        ({"approval": "staff", "approval_if": "amount > 50"}, False),
        ({"approval": "staff"}, False),
        ({"access": "public"}, False),
        ({"name": "renamed"}, False),
        ({"http": None, "mock": {"result": "ok"}}, False),
    ],
)
def test_what_the_user_approved_runs_only_if_the_live_version_would_run_it(api, refunds, shop, live, runs):
    refunds()
    approval = paused(api.start("support"), call(amount=70))
    refunds(**live)
    turn = decide(api, approval).json()
    assert (statuses(turn), shop.orders) == ((["done"], ["A-1"]) if runs else (["failed"], []))
    assert runs or "no longer allows this call" in turn["text"]


def test_nothing_runs_for_an_agent_that_was_undeployed(api, refunds, shop):
    refunds()
    approval = paused(api.start("support"), call())
    Deployment.objects.filter(agent__slug="support").delete()
    assert (statuses(decide(api, approval).json()), shop.orders) == (["failed"], [])


def test_a_running_turn_makes_no_call_that_was_taken_away_meanwhile(api, refunds, deploy, shop, pool):
    refunds(approval="none")
    shop.plan("A", "hold")
    turn = pool.submit(api.start("support").say, f"{call('A')} [[then]] {call('B')}")
    eventually(lambda: shop.orders)
    deploy(tools=[])
    shop.released.set()
    assert (statuses(turn.result()), shop.orders) == (["done", "failed"], ["A"])


def test_a_secret_that_changes_during_a_pause_applies_at_once(api, refunds, shop):
    api.post("/secrets/", json={"name": "shop", "value": "old-token"}).raise_for_status()
    refunds(http=shop.tool()["http"] | {"headers": {"Authorization": {"secret": "shop"}}})
    approval = paused(api.start("support"), call())
    api.patch("/secrets/shop/", json={"value": "new-token"}).raise_for_status()
    decide(api, approval)
    assert [request.headers["Authorization"] for request in shop.requests] == ["new-token"]
