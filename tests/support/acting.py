"""Fixtures and helpers for agents that act."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.db import connection as database

from runtime.turns import keeper
from tests.support.clients import Api
from tests.support.servers import Installation, eventually, serving
from tests.support.shop import Shop


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


@pytest.fixture
def refunds(server, deploy, connection, shop):
    """Deploy `support` with the shop's tool `refund`, which takes the keywords."""

    def refunds(*others, access="private", prompt="", **keys):
        return deploy(access=access, prompt=prompt, tools=[shop.tool(**keys), *others])

    return refunds


@pytest.fixture
def pool():
    pool = ThreadPoolExecutor(16)
    yield pool
    pool.shutdown(wait=False)


@pytest.fixture
def client_at(server):
    """Another client: of this server unless an address is given; with that API key, or with none a visitor."""
    with ExitStack() as stack:
        yield lambda key=None, url=server: stack.enter_context(Api(url, key))


@pytest.fixture
def kept_server(transactional_db, settings, monkeypatch):
    """Like `server`, with the keeper that renews leases, resumes turns and expires approvals."""
    from agentplatform import asgi

    monkeypatch.setattr(keeper, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(asgi, "warm_up", lambda: None)
    with serving(asgi.application, lifespan="on") as settings.PUBLIC_URL:
        yield settings.PUBLIC_URL


@pytest.fixture
def other_process(transactional_db, tmp_path, settings):
    """An installation that shares the test's database. Deploy before it serves, or its worker is waited for."""
    server = os.environ.get("DATABASE_URL", "sqlite:///").rpartition("/")[0]
    shared = {"DATABASE_URL": f"{server}/{database.settings_dict['NAME']}"}
    installation = Installation(tmp_path / "home", AGENTPLATFORM_SECRET_KEY=settings.SECRET_KEY, **shared)
    yield installation
    installation.stop()


def decide(api, approval, decision="approve", **body):
    return api.post(f"/approvals/{approval['id']}/", json={"decision": decision, **body})


def paused(chat, text):
    """Send the text, and return the one approval that its turn waits for."""
    turn = chat.say(text)
    assert turn["status"] == "waiting_for_approval", turn
    [approval] = turn["approvals"]
    return approval


def ended(chat, number=1):
    """The turn, once it has stopped running and waiting."""

    def turn():
        found = chat.turns()[number:]
        return found and found[0]["status"] not in ("running", "waiting_for_approval") and found[0]

    return eventually(turn)


def statuses(turn):
    return [part["status"] for part in turn["messages"] if part["type"] == "tool"]


def listed(api, collection, **filters):
    response = api.get(f"/{collection}/", params=filters)
    assert response.status_code == 200, response.text
    return response.json()["results"]
