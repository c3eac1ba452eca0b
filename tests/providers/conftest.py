from dataclasses import replace

import pytest

from builder.models import Connection, PrivateOrigin
from builder.registry import PROVIDERS
from runtime.providers import calling, huggingface
from tests.providers.vendors import VENDORS
from tests.providers.vendors.base import Stand
from tests.support.servers import serving


@pytest.fixture(autouse=True)
def fresh_providers(monkeypatch):
    """Nothing learnt about a model outlasts a test, and retries do not wait."""
    monkeypatch.setattr(calling, "providers", {})
    monkeypatch.setattr(calling, "refused_temperatures", set())
    monkeypatch.setattr(calling, "begin_in_thought", {})
    monkeypatch.setattr(calling, "FIRST_BACKOFF_SECONDS", 0)


@pytest.fixture
def connect(operator):
    def connect(name, provider, base_url="", key="", model="", caller=operator, **options):
        connection = Connection(name=name, provider=provider, base_url=base_url, model=model, options=options)
        connection.prepare(caller, key)
        connection.store(caller)
        return connection

    return connect


@pytest.fixture(scope="module")
def stand():
    with serving(stand := Stand(), lifespan="off") as stand.origin:
        yield stand


@pytest.fixture
def open_vendor(stand, workspace, monkeypatch):
    """Serve a vendor, and make that its provider's usual address."""

    def open_vendor(kind):
        vendor = stand.vendor = kind(stand.origin)
        if (info := PROVIDERS[vendor.PROVIDER]).default_url:
            monkeypatch.setitem(PROVIDERS, info.name, replace(info, default_url=vendor.url))
        monkeypatch.setattr(huggingface, "ROUTER", f"{stand.origin}/v1")
        monkeypatch.setattr(huggingface, "WHO_AM_I", f"{stand.origin}/api/whoami-v2")
        PrivateOrigin.objects.get_or_create(workspace=workspace, origin=stand.origin)
        return vendor

    return open_vendor


@pytest.fixture(params=VENDORS.values(), ids=list(VENDORS))
def kind(request):
    """Each vendor in turn, unless the test is parametrized with some."""
    return request.param


@pytest.fixture
def vendor(kind, open_vendor, connect):
    """It serves the default connection, which is its `connection`."""
    vendor = open_vendor(kind)
    base_url = vendor.url if PROVIDERS[vendor.PROVIDER].own_server else ""
    vendor.connection = connect("main", vendor.PROVIDER, base_url, vendor.key, vendor.MODEL, **vendor.OPTIONS)
    return vendor


@pytest.fixture
def chat(api, deploy):
    """Deploy an agent with an intro, a prompt and a calculator, and start a conversation."""

    def chat(**keys):
        deploy(**{"intro": "Hello!", "prompt": "Be brief.", "tools": ["calculator"]} | keys)
        return api.start("support")

    return chat
