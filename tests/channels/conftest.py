from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from runtime.channels import rates
from tests.support.acting import pool, refunds, shop  # noqa: F401
from tests.support.clients import Api
from tests.support.notices import tell, webhook  # noqa: F401
from tests.support.openai_chat import sdk  # noqa: F401


@pytest.fixture
def agent(server, deploy, connection):
    return deploy(intro="Hello!", tools=["calculator"])


@pytest.fixture
def chat(api, agent):
    return api.start("support")


@pytest.fixture
def client_with(server):
    """Another client: with that API key, or with none a visitor."""
    with ExitStack() as stack:
        yield lambda key=None: stack.enter_context(Api(server, key))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Visitors' requests are counted afresh, in a minute that passes only when a test sets `seconds`."""
    clock = SimpleNamespace(seconds=0, time=lambda: clock.seconds)
    monkeypatch.setattr(rates, "time", clock)
    return clock
