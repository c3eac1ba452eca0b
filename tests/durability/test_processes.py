"""A real `serve` shares the database with this process's server, and is killed, frozen or asked to stop."""

import os
import signal
import sqlite3
import threading
import time
from contextlib import closing

import pytest
from django.db import connection as database

from runtime.models import Turn
from runtime.turns import keeper, leases
from tests.support.acting import decide, ended, listed, paused, statuses
from tests.support.clients import Chat
from tests.support.servers import eventually
from tests.support.shop import call

SLOW = "[[words 40]] [[delay 50]]"


@pytest.fixture
def server(kept_server):
    return kept_server


@pytest.fixture
def there(refunds, shop, other_process, client_at, key):
    """A client of the other process."""
    safe = shop.tool("charge", approval="none", idempotent=True)
    refunds(safe, shop.tool("cancel", approval="staff"), approval="none")
    other_process.serve()
    return client_at(key, other_process.url)


@pytest.fixture
def begin(there, api, pool):
    """Send messages to the other process. Once each is stored, give their conversation as this process serves it."""

    def begin(*texts):
        theirs = there.start("support")
        ours = Chat(api, {"id": theirs.id, "opening": None})
        for number, text in enumerate(texts, 1):
            pool.submit(theirs.send, text, {"Idempotency-Key": str(number)})
            eventually(lambda number=number: ours.turns()[number:])
        return ours

    return begin


def let_leases_lapse():
    Turn.objects.filter(lease_until__lt=leases.PARKED).update(lease_until=1)


def freeze(process):
    """At a moment when it does not hold SQLite's one write lock. PostgreSQL takes a frozen process's locks away."""
    if database.vendor == "postgresql":
        return os.killpg(process.pid, signal.SIGSTOP)
    while True:
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(0.05)
        with closing(sqlite3.connect(database.settings_dict["NAME"], timeout=0.5)) as probe:
            try:
                return probe.execute("BEGIN IMMEDIATE").close()
            except sqlite3.OperationalError:
                os.killpg(process.pid, signal.SIGCONT)
                time.sleep(0.05)


def test_two_processes_share_decisions_messages_and_stop(there, begin, api, shop, model, pool):
    chat, together = api.start("support"), threading.Barrier(2)
    for order in "ABCDEF":
        approval = paused(chat, call(order, "cancel"))
        answers = pool.map(lambda client, it=approval: (together.wait(), decide(client, it))[1], [api, there])
        assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert shop.orders == list("ABCDEF")

    shop.plan("G", "hold")
    chat = begin(call("G"))
    repeat, after = pool.submit(chat.say, call("G"), headers={"Idempotency-Key": "1"}), pool.submit(chat.say, "next")
    eventually(lambda: chat.turns()[2:])
    shop.released.set()
    assert (repeat.result()["number"], after.result()["number"], shop.orders.count("G")) == (1, 2, 1)
    assert "receipt for G" in str(model.requests()[-1])

    chat = begin("[[hang]]")
    api.post(f"{chat.path}/stop/")
    assert ended(chat)["status"] == "cancelled"


def test_after_kill_9_every_turn_goes_on_from_where_it_was(begin, other_process, api, shop):
    for order in ("in doubt", "safe", "safe but refused", "approved"):
        shop.plan(order, "hold", *[409, 409] if "refused" in order else [])
    in_doubt, safe = begin(call("in doubt"), "[[say in line]]"), begin(call("safe", "charge"))
    refused = begin(call("safe but refused", "charge"))
    waiting = begin(call("waiting", "cancel"))
    answering = begin(f'[[call refund {{"order": "done"}}]] {SLOW}')
    eventually(
        lambda: len(shop.orders) == 4 and listed(api, "approvals") and listed(api, "side-effects", status="done")
    )
    other_process.stop(signal.SIGKILL)
    assert max(Turn.objects.exclude(lease_until=None).values_list("lease_until", flat=True)) < time.time() + 18
    let_leases_lapse()

    assert ("The outcome is unknown" in ended(in_doubt)["text"], ended(in_doubt, 2)["text"]) == (True, "in line")
    assert (statuses(ended(safe)), statuses(ended(refused))) == (["done"], ["unknown"])
    assert (statuses(ended(answering)), len(ended(answering)["text"].split())) == (["done"], 40)
    assert statuses(decide(api, waiting.turns()[1]["approvals"][0]).json()) == ["done"]
    assert in_doubt.say(call("in doubt"), headers={"Idempotency-Key": "1"}) == ended(in_doubt)

    keys = {order: [each.key for each in shop.requests if each.body["order"] == order] for order in shop.orders}
    sent = {"in doubt": 1, "safe": 2, "safe but refused": 3, "waiting": 1, "done": 1}
    assert {order: (len(each), len(set(each))) for order, each in keys.items()} == {o: (n, 1) for o, n in sent.items()}
    unknown = {effect["arguments"]["order"] for effect in listed(api, "side-effects", status="unknown")}
    assert unknown == {"in doubt", "safe but refused"}


def test_a_process_that_wakes_late_can_do_nothing(begin, other_process, there, api, shop):
    shop.plan("sent", "hold")
    acting = begin(f"{call('sent')} [[then]] {call('next')}")
    eventually(lambda: shop.orders)
    thinking = begin(f"{call('planned')} [[delay 150]]")
    freeze(other_process.process)
    assert shop.orders == ["sent"]
    shop.released.set()
    let_leases_lapse()
    turns = [ended(acting), ended(thinking)]
    effects = listed(api, "side-effects")

    os.killpg(other_process.process.pid, signal.SIGCONT)
    for chat, turn in zip([acting, thinking], turns, strict=True):  # Its own followers learn the stored turn.
        assert there.get(f"{chat.path}/turns/1/events/").text.count('"status":"completed"') == 1
        assert chat.turns()[1:] == [turn]
    assert (sorted(shop.orders), listed(api, "side-effects")) == (["next", "planned", "sent"], effects)
    assert [statuses(turn) for turn in turns] == [["unknown", "done"], ["done"]]


def test_sigterm_lets_a_side_effect_end_and_hands_the_rest_over_at_once(begin, other_process, api, shop):
    shop.plan("slow", "hold")
    acting, hanging = begin(f"{call('slow')} [[then]] {call('next')}"), begin("[[hang]]")
    eventually(lambda: shop.orders)
    other_process.process.terminate()
    time.sleep(2 + keeper.GRACE_SECONDS + 1)  # Past the time that connections and other turns get.
    shop.released.set()
    assert other_process.process.wait(30) == 0
    assert (statuses(ended(acting)), shop.orders) == (["done", "done"], ["slow", "next"])
    assert [(turn.epoch, turn.crashes) for turn in Turn.objects.filter(number=1)] == [(1, 0), (1, 0)]
    api.post(f"{hanging.path}/stop/")
    assert ended(hanging)["status"] == "cancelled"
