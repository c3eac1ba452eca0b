import socket

import pytest
from django.db import OperationalError

from runtime.models import Conversation, SideEffect, Turn
from runtime.turns import acting, database, effects
from tests.support.acting import ended, listed, statuses
from tests.support.servers import eventually
from tests.support.shop import call


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(acting, "RESEND_AFTER_SECONDS", (0, 0))
    monkeypatch.setattr(database, "RETRY_SECONDS", 0)


def resolve(api, effect, **body):
    return api.post(f"/side-effects/{effect['id']}/resolve/", json=body)


def test_a_side_effect_is_recorded_before_it_is_sent_and_after(api, refunds, shop, pool):
    refunds(approval="none")
    shop.plan("A-1", "hold")
    turn = pool.submit(api.start("support").say, call())
    [request] = eventually(lambda: shop.requests)
    [effect] = listed(api, "side-effects")
    assert (effect["status"], effect["arguments"], effect["idempotency_key"]) == ("started", request.body, request.key)
    shop.released.set()
    turn.result()
    assert listed(api, "side-effects") == [effect | {"status": "done", "result": "receipt for A-1"}]


def test_an_answer_that_leaves_doubt_is_an_unknown_outcome_and_is_not_sent_again(api, refunds, shop):
    refunds(approval="none", timeout_ms=1000)
    outcomes = {400: "failed", 429: "failed", 503: "failed"} | dict.fromkeys([500, 502, 504, "drop", "hold"], "unknown")
    for answer in outcomes:
        shop.plan(str(answer), answer)
    turn = api.start("support").say("".join(call(str(answer)) for answer in outcomes))
    assert statuses(turn) == list(outcomes.values())
    assert turn["text"].count("The outcome is unknown") == len(listed(api, "side-effects", status="unknown")) == 5
    assert sorted(shop.orders) == sorted(map(str, outcomes))


def test_a_call_that_never_left_has_simply_failed(api, refunds):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refunds(approval="none", http={"method": "POST", "url": f"http://127.0.0.1:{closed.getsockname()[1]}/"})
        assert statuses(api.start("support").say(call())) == ["failed"]


@pytest.mark.parametrize(
    ("answers", "status", "sent"),
    [([502, "drop"], "done", 3), ([500, 409, 409], "unknown", 3), ([400], "failed", 1)],
)
def test_an_idempotent_call_is_sent_again_with_the_same_key(api, refunds, shop, answers, status, sent):
    refunds(approval="none", idempotent=True)
    shop.plan("A-1", *answers)
    assert statuses(api.start("support").say(call())) == [status]
    assert [request.key for request in shop.requests] == [shop.requests[0].key] * sent


@pytest.mark.parametrize(("happened", "status"), [(True, "done"), (False, "failed")])
def test_the_same_call_is_refused_in_that_conversation_until_staff_resolve_it(api, refunds, shop, happened, status):
    refunds(approval="none")
    shop.plan("A-1", 504)
    chat, respelt = api.start("support"), '[[call refund {"amount": 5.0, "order": "A-1"}]] [[results]]'
    assert statuses(chat.say(f"{call(amount=5)} [[then]] {respelt}")) == ["unknown", "failed"]
    assert "Staff must check that first" in chat.say(call(amount=5))["text"]
    assert statuses(chat.say(call("B"))) == statuses(api.start("support").say(call(amount=5))) == ["done"]
    assert shop.orders == ["A-1", "B", "A-1"]

    [effect] = listed(api, "side-effects", status="unknown", conversation=chat.id, agent="support")
    assert [resolve(api, effect, **body).status_code for body in ({}, {"happened": "perhaps"})] == [400, 400]
    checked = resolve(api, effect, happened=happened).json()
    assert (checked["status"], checked["checked_by"][:7], bool(checked["checked_at"])) == (status, "API key", True)
    assert resolve(api, effect, happened=not happened).status_code == 409
    assert statuses(chat.say(call(amount=5))) == ["done"]


@pytest.mark.parametrize(("happened", "verdict"), [(True, "It did happen"), (False, "It did not happen")])
def test_the_model_learns_what_staff_found_out(api, refunds, shop, model, happened, verdict):
    refunds(approval="none", bind={"customer": "user.id"})
    shop.plan("A-1", 504)
    (chat := api.start("support", user="ann")).say(call(amount=5))
    resolve(api, listed(api, "side-effects")[0], happened=happened)
    chat.say("Well?")
    prompt = model.requests()[-1]["messages"][0]["content"]
    assert f'refund({{"order":"A-1","amount":5}}), whose outcome was unknown. {verdict}' in prompt


def test_a_misspelt_filter_is_not_an_empty_list(api):
    assert api.get("/side-effects/?status=unkown").json()["error"]["message"].startswith("status:")


def test_stop_lets_a_side_effect_end_and_begins_no_other(api, refunds, shop, model, pool):
    refunds(approval="none")
    shop.plan("A", "hold")
    chat = api.start("support")
    turn = pool.submit(chat.say, f"{call('A')} [[then]] {call('B')}")
    eventually(lambda: shop.orders)
    api.post(f"{chat.path}/stop/")
    shop.released.set()
    assert (turn.result()["status"], statuses(turn.result()), shop.orders) == ("cancelled", ["done"], ["A"])
    chat.say("Well?")
    assert "receipt for A" in str(model.requests()[-1])


def test_no_side_effect_begins_after_a_stop_that_this_process_has_not_heard_of(api, refunds, shop, pool):
    refunds(approval="none")
    shop.plan("A", "hold")
    turn = pool.submit(api.start("support").say, f"{call('A')} [[then]] {call('B')}")
    eventually(lambda: shop.orders)
    Turn.objects.update(stop_requested=True)
    shop.released.set()
    assert (turn.result()["status"], statuses(turn.result()), shop.orders) == ("cancelled", ["done", "rejected"], ["A"])


@pytest.mark.parametrize("early", [False, True])
def test_a_retry_cannot_repeat_a_side_effect(api, refunds, shop, model, pool, early):
    refunds(approval="none")
    chat = api.start("support")
    first = pool.submit(chat.say, f"{call()} [[delay 60]]")
    eventually(model.requests if early else first.done)
    assert chat.send(call(), retry=True).status_code == 409
    assert (first.result()["status"], shop.orders) == ("completed", ["A-1"])


def test_a_result_outlasts_a_database_that_is_down_for_a_while(api, refunds, shop, monkeypatch):
    failures, end = [OperationalError("database or disk is full")] * 3, effects.end

    def failing(*arguments):
        if failures:
            raise failures.pop()
        end(*arguments)

    monkeypatch.setattr(effects, "end", failing)
    refunds(approval="none")
    assert (statuses(api.start("support").say(call())), shop.orders, failures) == (["done"], ["A-1"], [])
    assert [effect["status"] for effect in listed(api, "side-effects")] == ["done"]


def test_a_call_is_sent_although_the_commit_of_its_record_only_seemed_to_fail(api, refunds, shop, monkeypatch):
    failures, commit = [OperationalError("the connection is lost")], database.commit

    def doubtful(batch):
        outcomes = commit(batch)
        return [failures.pop()] if failures and outcomes == [(None, False)] else outcomes

    monkeypatch.setattr(database, "commit", doubtful)
    refunds(approval="none")
    assert (statuses(api.start("support").say(call())), shop.orders, failures) == (["done"], ["A-1"], [])


def test_a_result_that_cannot_be_stored_is_shown_to_staff(api, refunds, monkeypatch):
    monkeypatch.setattr(effects, "end", lambda *_: 1 / 0)
    refunds(approval="none")
    assert api.start("support").send(call()).status_code == 500
    assert [effect["status"] for effect in listed(api, "side-effects")] == ["unknown"]


def test_a_closed_connection_does_not_stop_a_side_effect_and_its_key_finds_the_turn(api, refunds, shop):
    refunds(approval="none")
    shop.plan("A-1", "hold")
    chat, key = api.start("support"), {"Idempotency-Key": "1"}
    with api.stream("POST", f"{chat.path}/messages/", json={"text": call(), "stream": True}, headers=key):
        eventually(lambda: shop.orders)
    shop.released.set()
    assert (ended(chat)["text"], chat.say(call(), headers=key)) == ("receipt for A-1\n", ended(chat))
    assert shop.orders == ["A-1"]


def test_a_turn_without_a_side_effect_makes_two_trips_to_the_database_thread(api, refunds, monkeypatch):
    refunds("calculator")
    chat, trips, run = api.start("support"), [], database.run
    monkeypatch.setattr(database, "run", lambda *work: trips.append(work) or run(*work))
    assert statuses(chat.say('[[call calculator {"expression": "1 + 1"}]]')) == ["done"]
    assert len(trips) == 2


def test_a_turn_that_takes_the_number_of_a_lost_one_sends_new_keys(api, refunds, shop):
    refunds(approval="none")
    chat = api.start("support")
    chat.say(call("A-1"))
    SideEffect.objects.all().delete()  # As a backup from before that turn has it.
    Turn.objects.filter(number=1).delete()
    Conversation.objects.update(turns_taken=1, turns_finished=1)
    assert chat.say(call("A-2"))["number"] == 1
    assert len({request.key for request in shop.requests}) == 2
