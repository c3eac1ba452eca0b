import json
from datetime import date

import pytest

from agentplatform.examples import dates
from builder.models import PrivateOrigin, Secret
from tests.support.chat_page import call
from tests.tools.site import Site


@pytest.fixture
def today(monkeypatch):
    """Sets the day that the examples see. It starts as Friday, 15 March 2030."""

    def set_to(day):
        monkeypatch.setattr(dates, "today", lambda: day)

    set_to(date(2030, 3, 15))
    return set_to


@pytest.fixture
def use(api, deploy, connection, today):
    """Calls one tool in a real turn, approving it if asked. Gives its result, or `STATUS: TEXT` if it has none."""

    def use(name, **arguments):
        turn = api.start(deploy(tools=[name]).slug).say(call(name, **arguments))
        for approval in turn["approvals"]:
            turn = api.post(f"/approvals/{approval['id']}/", json={"decision": "approve"}).json()
        part = turn["messages"][0]
        return json.loads(part["result"]) if part["status"] == "done" else f"{part['status']}: {part['result']}"

    return use


@pytest.fixture
def store_secret(operator):
    def store_secret(name, caller=operator):
        secret = Secret(name=name)
        secret.prepare(caller, Site.KEY)
        secret.save()

    return store_secret


@pytest.fixture
def point(operator, monkeypatch):
    """Makes a client's module talk to an address on loopback."""

    def point(module, url):
        monkeypatch.setattr(module, "API", url)
        PrivateOrigin.note_saved(operator, url)

    return point


@pytest.fixture
def site():
    with Site() as site:
        yield site
