"""What may happen while a turn waits: a message, Stop, the clock."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from runtime.models import Approval
from runtime.turns import approvals, relay, talking
from tests.engine.steps import HEARD, assign, properties
from tests.support.acting import decide, ended, listed, paused, statuses
from tests.support.servers import eventually
from tests.support.shop import call


@pytest.fixture
def server(kept_server):
    return kept_server


def tool_results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def test_a_message_takes_the_place_of_the_users_decision(api, refunds, shop, model):
    refunds()
    chat = api.start("support")
    approval = paused(chat, call())
    assert chat.say("[[say Fine.]]")["text"] == "Fine."
    assert (chat.turns()[1]["status"], statuses(chat.turns()[1])) == ("cancelled", ["rejected"])
    assert "did not run" in tool_results(model.requests()[-1])[0]
    assert (decide(api, approval).status_code, shop.orders) == (409, [])


def test_a_message_is_refused_while_staff_must_decide(api, refunds):
    refunds(approval="staff")
    chat, key = api.start("support"), {"Idempotency-Key": "1"}
    turn = chat.say(call(), headers=key)
    refused = chat.send("Well?")
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "waiting_for_approval")
    assert chat.say(call(), headers=key) == turn
    decide(api, turn["approvals"][0])
    assert chat.say("Well?")["number"] == 2


@pytest.fixture
def in_line(api, refunds, shop, pool):
    """A conversation whose second message arrived before its first turn asked for an approval."""

    def in_line(kind):
        refunds(shop.tool("look_up", approval="none"), approval=kind)
        shop.plan("slow", "hold")
        chat = api.start("support")
        first = pool.submit(chat.say, f"{call('slow', 'look_up')} [[then]] {call()}")
        eventually(lambda: shop.orders)
        second = api.send(
            api.build_request("POST", f"{chat.path}/messages/", json={"text": "next", "stream": True}), stream=True
        )
        shop.released.set()
        return chat, first.result(), second

    return in_line


def test_a_message_that_was_already_in_line_withdraws_the_users_approval(in_line, shop):
    chat, first, second = in_line("user")
    second.read()
    assert (first["status"], chat.turns()[2]["status"], shop.orders) == ("cancelled", "completed", ["slow"])


def test_a_message_that_was_already_in_line_waits_for_staff_and_then_runs(in_line, api, shop):
    chat, first, second = in_line("staff")
    assert [turn["status"] for turn in chat.turns()[1:]] == ["waiting_for_approval", "running"]
    decide(api, first["approvals"][0])
    assert b'"status":"completed"' in second.read()
    assert shop.orders == ["slow", "A-1"]


def test_nothing_keeps_asking_for_a_turn_in_line_once_its_client_has_gone(in_line, api, monkeypatch):
    asked, read = [], relay.read
    monkeypatch.setattr(talking, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(relay, "read", lambda *turn: asked.append(turn) or read(*turn))
    chat, first, second = in_line("staff")
    eventually(lambda: asked)
    second.close()

    def is_quiet():
        asked.clear()
        time.sleep(0.3)
        return not asked

    eventually(is_quiet, seconds=5)
    decide(api, first["approvals"][0])
    assert ended(chat, 2)["status"] == "completed"


def test_stop_withdraws_the_approvals_and_cancels_the_line(in_line, api, shop, model):
    chat, first, second = in_line("staff")
    api.post(f"{chat.path}/stop/")
    second.read()
    assert [turn["status"] for turn in chat.turns()[1:]] == ["cancelled", "cancelled"]
    assert [each["status"] for each in listed(api, "approvals")] == ["withdrawn"]
    assert (decide(api, first["approvals"][0]).status_code, shop.orders) == (409, ["slow"])
    chat.say("What did you do?")
    done, withdrawn = tool_results(model.requests()[-1])
    assert (done, "did not run" in withdrawn) == ("receipt for slow", True)


def test_an_approval_expires_and_the_model_is_told(api, refunds, shop):
    refunds(approval="staff", approval_expires_s=1)
    chat = api.start("support")
    approval = paused(chat, call())
    assert "Nobody approved this call in time" in ended(chat)["text"]
    assert (decide(api, approval).json()["error"]["message"], shop.orders) == ("This approval is already expired.", [])


def test_an_overdue_approval_cannot_be_decided_even_before_it_is_swept(api, refunds, shop, monkeypatch):
    monkeypatch.setattr(approvals, "expire", lambda: None)
    refunds()
    approval = paused(api.start("support"), call())
    Approval.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert (decide(api, approval).status_code, shop.orders) == (409, [])


def test_a_conversation_has_its_title_before_its_first_turn_ends(api, refunds):
    refunds()
    chat = api.start("support")
    paused(chat, f"  Refund\nplease {call()}")
    assert [each["title"][:15] for each in listed(api, "conversations", mine="true")] == ["Refund please ["]


def test_a_message_that_may_be_secret_gives_no_title_while_it_runs(api, deploy, connection, model, pool):
    keep = properties(assign("pin", scope="secret", from_path="memory.current.input"))
    deploy(packages=[{"steps": [HEARD, {"type": "llm", "actions": ["heard"]}, keep]}])
    chat = api.start("support")
    pool.submit(chat.send, "[[hang]]")
    eventually(model.requests)
    assert api.get(f"{chat.path}/").json()["title"] == ""
    api.post(f"{chat.path}/stop/")
    ended(chat)
