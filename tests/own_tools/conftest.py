from unittest.mock import patch

import pytest

from builder.models import Secret
from builder.registry import TOOLS
from runtime.tools import plugins, registered
from runtime.tools.mcp import connections
from tests.own_tools.crm import Crm
from tests.own_tools.shop import TOKEN, Shop
from tests.support.servers import serving


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


@pytest.fixture
def crm(request):
    crm = Crm(old=getattr(request, "param", False))
    with serving(crm) as crm.origin:
        crm.url = f"{crm.origin}/mcp"
        yield crm
        for connection in list(connections.alive):
            connection.task.get_loop().call_soon_threadsafe(connection.retire)


@pytest.fixture
def secret(operator):
    """The secret `shop`."""
    secret = Secret(name="shop")
    secret.prepare(operator, TOKEN)
    secret.save()
    return secret


@pytest.fixture
def with_tools(api, deploy, connection):
    """Deploy `support` with these tools, none needing approval, and begin a conversation."""

    def with_tools(*tools, **body):
        deploy(tools=[{"approval": "none"} | (each if isinstance(each, dict) else {"name": each}) for each in tools])
        return api.start("support", **body)

    return with_tools


@pytest.fixture
def own_registry():
    """Forgets the functions that a test registers."""
    with patch.dict(TOOLS), patch.dict(plugins.FUNCTIONS):
        yield
    registered.source_of.cache_clear()
