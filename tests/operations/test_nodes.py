"""Two real servers that share a database and a key, and no folder."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from types import SimpleNamespace

import httpx
import pytest

from tests.support import services
from tests.support.acting import decide, ended, paused
from tests.support.clients import Api, Chat, events_of
from tests.support.servers import Installation, ScriptedModel, eventually
from tests.support.shop import call

on_postgres = pytest.mark.skipif("TEST_DATABASE_URL" not in os.environ, reason="for `make test-postgres`")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, model_process):
    """Both start at the same moment, on an empty database."""
    folder = tmp_path_factory.mktemp("nodes")
    shared = {"AGENTPLATFORM_SECRET_KEY": "shared by both", "DATABASE_URL": f"sqlite:///{folder}/db.sqlite3"}
    if server := os.environ.get("TEST_DATABASE_URL"):
        shared |= {"DATABASE_URL": services.new_database(server), "AGENTPLATFORM_DATABASE_POOL": "3"}
        shared |= {"REDIS_URL": services.new_redis(os.environ["TEST_REDIS_URL"])}
    nodes = [Installation(folder / name, **shared) for name in "ab"]
    try:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Installation.serve, nodes))
        where = ["--provider=openai-compatible", f"--base-url={model_process.url}", "--model=scripted"]
        nodes[0].run("connection", "set", "main", *where, stdin=ScriptedModel.KEY)
        yield SimpleNamespace(nodes=nodes, key=nodes[1].run("key", "create").stdout.strip(), shared=shared)
    finally:
        for node in nodes:
            node.stop()
    assert not any("Traceback" in node.log.read_text() for node in nodes)


@pytest.fixture
def apis(cluster):
    with Api(cluster.nodes[0].url, cluster.key) as one, Api(cluster.nodes[1].url, cluster.key) as other:
        yield one, other


@pytest.fixture
def apply(cluster, request):
    """Deploy this test's agent, and return its slug."""

    def apply(**keys):
        file = json.dumps({"name": request.node.name[:40], **keys})
        return json.loads(cluster.nodes[0].run("apply", "-", "--json", stdin=file).stdout)["slug"]

    return apply


@pytest.fixture(scope="module")
def plain(cluster):
    """A worker runs its test."""
    agent = {"name": "plain", "tools": ["calculator"], "tests": [{"say": "[[say 391]]", "expect": 391}]}
    cluster.nodes[0].run("apply", "-", stdin=json.dumps(agent))
    return "plain"


def on_both(apis, slug):
    chat = apis[0].start(slug)
    return chat, Chat(apis[1], {"id": chat.id, "opening": None})


def test_messages_and_stops_through_both_keep_their_order_and_never_deadlock(apis, plain, model, pool, cluster):
    def act(chat, number):
        return chat.api.post(f"{chat.path}/stop/") if number % 5 == 4 else chat.send(f"[[say {number}]]")

    pairs = [on_both(apis, plain) for _ in range(4)]
    sent = [pool.submit(act, chat, number) for number in range(10) for pair in pairs for chat in pair]
    assert {each.result().status_code for each in sent} == {200, 202}
    for chat, _ in pairs:
        turns = chat.turns()[1:]
        assert [turn["number"] for turn in turns] == list(range(1, 17))
        assert all(turn["status"] == "cancelled" or turn["input"] == f"[[say {turn['text']}]]" for turn in turns)
    if "REDIS_URL" in cluster.shared:
        assert not any("deadlock" in node.log.read_text() for node in cluster.nodes)
        assert cluster.nodes[0].sql("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()") == [
            (0,)
        ]


def test_a_message_sees_the_one_before_it_from_the_other_node(apis, plain, model, pool):
    here, there = on_both(apis, plain)
    pool.submit(here.say, "[[say one two three]] [[delay 200]]")
    eventually(model.requests)
    assert there.say("next")["number"] == 2
    assert model.requests()[-1]["messages"][-2]["content"].strip() == "one two three"


def test_one_key_sent_to_both_makes_one_turn(apis, plain, model, pool):
    chats = on_both(apis, plain)
    turns = list(pool.map(lambda chat: chat.say("hi", headers={"Idempotency-Key": "1"}), chats * 4))
    assert (turns, len(model.requests())) == ([turns[0]] * 8, 1)


def test_an_approval_decided_on_both_acts_once(apis, apply, shop, pool):
    chat = apis[0].start(apply(tools=[shop.tool(approval="staff")]))
    for order in "ABCD":
        answers = pool.map(decide, apis, [paused(chat, call(order))] * 2)
        assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert shop.orders == list("ABCD")


def test_a_stream_is_picked_up_live_and_stopped_on_the_other_node(apis, plain, cluster):
    here, there = on_both(apis, plain)
    dropped = here.stream('[[call calculator {"expression": "6*7"}]] [[words 2000]] [[delay 20]]')
    next(event for event in dropped if event["type"] == "delta")
    dropped.close()
    with there.api.stream("GET", f"{there.path}/turns/1/events/") as response:
        events, seen = events_of(response), []
        while sum(event["type"] == "delta" for event in seen) < 15:
            seen.append(next(events))
        assert there.turns()[1]["status"] == "running"
        there.api.post(f"{there.path}/stop/")
        *seen, done = [*seen, *events]
    assert [event["type"] for event in seen[:2]] == ["tool_call", "tool_result"]
    assert ("".join(event["text"] for event in seen[2:]), done["turn"]["status"]) == (done["turn"]["text"], "cancelled")
    assert cluster.nodes[0].sql("SELECT count(*) FROM runtime_turn WHERE relay IS NOT NULL") == [(0,)]


def test_a_deploy_reaches_the_next_turn_on_both(apis, apply):
    chats = on_both(apis, apply(prompt="One"))
    assert [chat.say("hi")["version"] for chat in chats] == [1, 1]
    apply(prompt="Two")
    assert [chat.say("hi")["version"] for chat in chats] == [2, 2]


def test_a_budget_counts_what_both_spend(apis, apply):
    chats = cycle(on_both(apis, apply(history=0, budget={"tokens": 250, "per": "day"})))
    assert [next(chats).send("[[words 100]]").status_code for _ in range(5)] == [200, 200, 200, 429, 429]


def test_a_rate_limit_counts_the_requests_to_both(plain, cluster):
    key = cluster.nodes[0].run("key", "create", "--name=Slow").stdout.strip()
    cluster.nodes[0].sql("UPDATE builder_apikey SET requests_per_minute = 3 WHERE name = 'Slow'")
    with Api(cluster.nodes[0].url, key) as one, Api(cluster.nodes[1].url, key) as other:
        answers = [api.post(f"/agents/{plain}/conversations/", json={}) for api in [one, other, one, other, one]]
    assert [answer.status_code for answer in answers] == [201, 201, 201, 429, 429]


def test_staff_on_one_node_take_over_a_turn_that_runs_on_the_other(apis, plain, model, pool):
    here, there = on_both(apis, plain)
    pool.submit(here.send, "[[hang]]")
    eventually(model.requests)
    there.api.post(f"{there.path}/staff-messages/", json={"text": "I am here."}).raise_for_status()
    assert ended(here)["status"] == "cancelled"
    assert "I am here." in here.api.get(f"{here.path}/updates/", params={"after": 1, "wait": 5}).text
    assert (here.say("hello")["text"], len(model.requests())) == ("", 1)


@on_postgres
def test_turns_that_wait_for_a_model_hold_no_connection(apis, plain, model, pool):
    """Each process has a pool of three."""
    chats = [apis[0].start(plain) for _ in range(12)]
    waiting = [pool.submit(chat.say, "[[hang]]") for chat in chats]
    eventually(lambda: len(model.requests()) == 12)
    assert {answer.status_code for answer in pool.map(apis[0].get, ["/agents/"] * 12)} == {200}
    for chat in chats:
        chat.api.post(f"{chat.path}/stop/")
    assert {turn.result()["status"] for turn in waiting} == {"cancelled"}


def test_a_node_with_another_key_is_refused(cluster, homes):
    stranger = homes("stranger", **cluster.shared | {"AGENTPLATFORM_SECRET_KEY": ""})
    assert "not the one this data was encrypted with" in stranger.run("serve", "--port=0", check=False).stderr


def test_one_scheduler_acts_and_another_follows_it(cluster):
    def lease():
        return [value.split() for (value,) in first.sql("SELECT value FROM builder_setting WHERE name = 'scheduler'")]

    (first, second), seen = cluster.nodes, {}
    while len(seen) < 3:
        seen.update(lease())
        time.sleep(0.1)
    [holder] = set(seen.values())
    leader, other = (first, second) if os.getpgid(int(holder.split("-")[1])) == first.process.pid else (second, first)
    leader.stop(signal.SIGTERM)
    assert httpx.get(f"{other.url}/healthz", trust_env=False).status_code == 200
    eventually(lambda: [each for _, each in lease() if each not in (holder, "nobody")])
    leader.serve(port=leader.port)
