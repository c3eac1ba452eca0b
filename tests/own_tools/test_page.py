"""What the tools of docs/tools.md do when a model calls them."""

import pytest

from builder.spec import files
from tests.docs.pages import ROOT, blocks
from tests.own_tools.shop import call, call_all

BLOCKS = [text for _, text in blocks(ROOT / "docs/tools.md")]


def block_with(part):
    return next(text for text in BLOCKS if part in text)


@pytest.fixture
def start(api, deploy, connection, secret, shop):
    def start(name, url=shop.url):
        text = block_with(f"name: {name}\n")
        agent = deploy(**files.read(text.replace("https://shop.example", url).encode()))
        return api.start(agent.slug, user="ann")

    return start


def test_a_tool_is_added_in_under_15_lines(start, with_tools, own_registry):
    for plugin in block_with("def shipping_cost"), block_with("def future_pto"):
        exec(plugin, {"__name__": "page"})
    assert len((block_with("def shipping_cost") + block_with("name: Shipping")).splitlines()) < 15
    assert call(start("Shipping"), "shipping_cost", weight_kg=1.5, express=True) == ("done", "6.00 EUR")
    assert call(with_tools("FuturePTO"), "FuturePTO", months=2) == ("done", '{"hours":60}')


def test_the_http_tool_the_webhook_and_the_mocks(start, shop):
    shop.answer = lambda request: {"result": request.path}
    assert call(start("Orders"), "find_order", order="7") == ("done", '{"result": "/customers/ann/orders/7"}')
    (approval,) = (chat := start("Greetings")).say('[[call greet {"to": "Bo"}]][[results]]')["approvals"]
    assert chat.api.post(f"/approvals/{approval['id']}/", json={"decision": "approve"}).json()["text"] == "/tool_call\n"
    results = [result.splitlines()[1] for _, result in call_all(start("Prototype"), ("stock", {}), ("track", {}))]
    assert results == ['{"left":3}', "w0 w1 w2 w3 w4 "]


def test_the_mcp_server(start, crm):
    assert call(start("CRM", crm.origin), "find_customer", name="Ann") == ("done", "Ann is customer 7")
