"""Turns that are taken up in a state that is hard to reach with a real crash."""

import threading
import time
from types import SimpleNamespace

import pytest
from django.db import connection as database
from django.db.backends.base.base import BaseDatabaseWrapper

from builder.models import Version
from runtime.models import Approval, Turn
from runtime.turns import acting, effects, leases
from runtime.turns.programs import program_of
from tests.support.acting import decide, ended, paused, statuses
from tests.support.servers import eventually
from tests.support.shop import call


@pytest.fixture
def server(kept_server):
    return kept_server


def lapse(chat, **fields):
    """As if its process had died just after the approval."""
    Approval.objects.filter(conversation=chat.id).update(status="approved")
    Turn.objects.filter(conversation=chat.id, number=1).update(status="running", lease_until=1, **fields)


def test_a_turn_whose_version_cannot_be_loaded_fails_and_holds_up_no_other(api, refunds, shop):
    refunds(prompt="With a plugin.")
    broken = api.start("support")
    paused(broken, call("broken"))
    refunds()
    sound = api.start("support")
    paused(sound, call("sound"))
    old = Version.objects.filter(agent__slug="support", number=1)
    old.update(data=old.get().data | {"packages": [{"steps": [{"type": "llm", "tools": ["removed_plugin"]}]}]})
    program_of.cache_clear()
    lapse(broken)
    lapse(sound)
    assert 'No plugin defines "removed_plugin"' in ended(broken)["error"]["message"]
    assert (ended(sound)["status"], broken.say("hi")["status"], shop.orders) == ("completed", "completed", ["sound"])


def test_a_turn_that_crashes_every_process_is_given_up_and_what_it_did_stays_known(api, refunds, shop, model):
    refunds(shop.tool("note", approval="none"))
    chat = api.start("support")
    paused(chat, f"{call('A', 'note')} [[then]] {call('B')}")
    lapse(chat, crashes=leases.MOST_CRASHES)
    assert (ended(chat)["error"]["code"], chat.say("hi")["status"], shop.orders) == ("interrupted", "completed", ["A"])
    assert "receipt for A" in str(model.requests()[-1])


def test_a_stop_outlasts_a_crash_and_what_was_done_stays_known(api, refunds, shop, model):
    refunds(shop.tool("note", approval="none"))
    chat = api.start("support")
    paused(chat, f"{call('A', 'note')} [[then]] {call('B')}")
    lapse(chat, stop_requested=True)
    assert (ended(chat)["status"], statuses(ended(chat)), shop.orders) == ("cancelled", ["done", "rejected"], ["A"])
    chat.say("Well?")
    assert "receipt for A" in str(model.requests()[-1])


def test_an_approval_for_other_arguments_is_asked_for_anew(api, refunds, shop):
    refunds()
    approval = paused(api.start("support"), call(amount=500))
    Approval.objects.update(arguments={"order": "A-1", "amount": 5})
    [again] = decide(api, approval).json()["approvals"]
    assert (again["id"] != approval["id"], again["arguments"]["amount"], shop.orders) == (True, 500, [])
    assert statuses(decide(api, again).json()) == ["done"]


def test_a_process_frozen_between_recording_a_call_and_sending_it_does_not_send_it(api, refunds, shop, monkeypatch):
    clock, begin = SimpleNamespace(time=time.time), effects.begin

    def begin_and_freeze(*arguments):
        monkeypatch.setattr(effects, "begin", begin)
        leave = begin(*arguments)
        Turn.objects.filter(number=1).update(epoch=7, lease_until=1)  # Another process has had it since.
        clock.time = lambda: time.time() + leases.LEASE_SECONDS
        return leave

    monkeypatch.setattr(acting, "time", clock)
    monkeypatch.setattr(effects, "begin", begin_and_freeze)
    refunds(approval="none")
    assert (statuses(api.start("support").say(call())), shop.orders) == (["unknown"], [])


def test_a_long_turn_keeps_its_lease(api, refunds, shop, monkeypatch, pool):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 1)
    refunds(approval="none")
    shop.plan("A-1", "hold")
    turn = pool.submit(api.start("support").say, call())
    eventually(lambda: shop.orders)
    first = Turn.objects.get(number=1).lease_until
    eventually(lambda: time.time() > first + 0.3)
    shop.released.set()
    assert (statuses(turn.result()), Turn.objects.get(number=1).epoch) == (["done"], 0)


def test_a_message_is_committed_before_the_model_is_asked_and_the_database_syncs(api, refunds, model, pool):
    refunds()
    chat = api.start("support")
    pool.submit(chat.send, "[[hang]]")
    eventually(model.requests)
    assert Turn.objects.get(number=1).record.input == "[[hang]]"
    api.post(f"{chat.path}/stop/")
    ended(chat)
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            assert (cursor.execute("PRAGMA synchronous").fetchone(), database.transaction_mode) == ((2,), "IMMEDIATE")
        else:
            assert cursor.execute("SHOW synchronous_commit").fetchone() == ("on",)


def test_crashes_are_forgiven_once_a_turn_gets_somewhere(api, refunds):
    refunds()
    chat = api.start("support")
    paused(chat, call())
    lapse(chat, crashes=leases.MOST_CRASHES - 1)
    assert (statuses(ended(chat)), Turn.objects.get(number=1).crashes) == (["done"], 0)


def test_a_connection_that_is_left_in_a_transaction_is_replaced(api, deploy, connection, monkeypatch):
    def fail_once(self, autocommit, **options):
        if autocommit and threading.current_thread().name == "database":
            patch.undo()
            raise MemoryError
        return usual(self, autocommit, **options)

    deploy()
    chat, usual = api.start("support"), BaseDatabaseWrapper.set_autocommit
    with monkeypatch.context() as patch:
        patch.setattr(BaseDatabaseWrapper, "set_autocommit", fail_once)
        api.post("/agents/support/conversations/", json={})
    chat.say("[[say Stored]]")
    assert Turn.objects.get(conversation=chat.id, number=1).status == "completed"
