import asyncio
import resource
import threading
from contextlib import contextmanager

import httpx
import pytest

from builder import limits
from runtime.models import Conversation, Turn
from runtime.turns import database, overload
from tests.support.servers import eventually


@pytest.fixture
def line(monkeypatch):
    """One message at a time is admitted, and a burst is three."""
    monkeypatch.setattr(overload, "NARROWEST", 1)
    monkeypatch.setattr(overload, "WIDEST", 1)
    monkeypatch.setattr(limits, "BURST_MESSAGES", 3)
    monkeypatch.setattr(overload, "line", line := overload.Line())
    return line


@pytest.fixture
def chat(api, deploy, connection):
    deploy()
    return api.start("support")


@contextmanager
def behind(pool):
    """The database thread is busy."""
    busy, free = threading.Event(), threading.Event()

    async def occupy():
        await database.run(lambda: (busy.set(), free.wait(20)))

    pool.submit(asyncio.run, occupy())
    busy.wait(20)
    try:
        yield
    finally:
        free.set()


def test_past_a_burst_every_way_in_refuses_before_it_stores_and_the_rest_are_answered(chat, line, pool, server, key):
    other, headers = chat.api.start("support"), {"Authorization": f"Bearer {key}"}
    completion = {"model": "support", "messages": [{"role": "user", "content": "Hi"}]}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "support"}}
    requests = {
        f"/api/v1{chat.path}/messages/": {"text": "Hi"},
        "/api/v1/agents/support/conversations/": {},
        "/api/v1/managed/help/ann/": {"text": "Hi"},
        "/v1/chat/completions": completion,
        "/mcp": call,
    }
    with behind(pool):
        burst = [pool.submit(chat.say, f"[[say {number}]]") for number in range(4)]
        eventually(lambda: len(line.waiting) == 3)
        stop = pool.submit(other.api.post, f"{other.path}/stop/")
        for path, body in requests.items():
            refusal = httpx.post(server + path, json=body, headers=headers, trust_env=False, verify=False)
            assert (refusal.status_code, refusal.json()["error"]["code"]) == (503, "overloaded"), path
            assert refusal.headers["Retry-After"] == "2"
            assert refusal.headers.get("X-Should-Retry") == ("true" if path.startswith("/v1") else None)
    assert [each.result()["text"] for each in burst] == list("0123")
    assert stop.result().status_code == 202
    assert (Conversation.objects.count(), Turn.objects.filter(number__gt=0).count()) == (2, 4)
    assert chat.say("[[say Again]]")["text"] == "Again"


def test_a_line_that_lasts_is_kept_short(chat, line, pool, monkeypatch):
    monkeypatch.setattr(limits, "BURST_CPU_SECONDS", 0)
    with behind(pool):
        taken = [pool.submit(chat.say, "Hi") for _ in range(2)]
        eventually(lambda: line.waiting)
        assert chat.send("Hi").status_code == 503
    assert {each.result()["status"] for each in taken} == {"completed"}


@pytest.mark.parametrize("when", ["waiting", "let through"])
def test_one_who_leaves_the_line_holds_nobody_up(transactional_db, line, when):
    async def three():
        line.under_way = 1
        leaving, staying = (asyncio.create_task(line.run(lambda: "done")) for _ in range(2))
        await asyncio.sleep(0)
        for step in (leaving.cancel, line.move_up) if when == "waiting" else (line.move_up, leaving.cancel):
            step()
        return await asyncio.wait_for(staying, 20)

    assert (asyncio.run(three()), line.under_way) == ("done", 0)


def test_serve_raises_the_limit_on_open_files():
    from agentplatform.management.commands.serve import allow_open_files

    before = soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(soft, 1024), hard))
    allow_open_files()
    raised = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert raised == hard or raised >= 10_240
