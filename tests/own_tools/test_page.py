"""docs/tools.md, run as it is written."""

import re
import runpy
from pathlib import Path

import pytest

from builder.spec import files
from tests.own_tools.shop import call, call_all

PAGE = "".join((Path(__file__).parents[2] / "docs" / name).read_text() for name in ("tools.md", "rules.md"))
PLUGINS, AGENT_FILES = (
    re.findall(rf"^```{kind}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE) for kind in ("python", "yaml")
)


@pytest.fixture
def start(api, deploy, connection, secret, shop):
    def start(name, url=shop.url):
        (text,) = (each for each in AGENT_FILES if each.startswith(f"name: {name}\n"))
        agent = deploy(**files.read(text.replace("https://shop.example", url).encode()))
        return api.start(agent.slug, user="ann")

    return start


def test_a_tool_is_added_in_under_15_lines(start, with_tools, own_registry, tmp_path):
    for at, plugin in enumerate(PLUGINS[:2]):
        (path := tmp_path / f"plugin{at}.py").write_text(plugin)
        runpy.run_path(path)
    assert len((PLUGINS[0] + AGENT_FILES[1]).splitlines()) < 15
    assert call(start("Shipping"), "shipping_cost", weight_kg=1.5, express=True) == ("done", "6.00 EUR")
    assert call(with_tools("FuturePTO"), "FuturePTO", months=2) == ("done", '{"hours":60}')


def test_the_test_of_a_plugin_passes(own_registry):
    exec(PLUGINS[2], names := {"__name__": "page"})
    names["test_the_link_is_the_users_own"]()


def test_the_http_tool_the_webhook_and_the_mocks(start, shop):
    shop.answer = lambda request: {"result": request.path}
    assert call(start("Orders"), "find_order", order="7") == ("done", '{"result": "/customers/ann/orders/7"}')
    (approval,) = (chat := start("Greetings")).say('[[call greet {"to": "Bo"}]][[results]]')["approvals"]
    assert chat.api.post(f"/approvals/{approval['id']}/", json={"decision": "approve"}).json()["text"] == "/tool_call\n"
    results = [result.splitlines()[1] for _, result in call_all(start("Prototype"), ("stock", {}), ("track", {}))]
    assert results == ['{"left":3}', "w0 w1 w2 w3 w4 "]


def test_the_mcp_server(start, crm):
    assert call(start("CRM", crm.origin), "find_customer", name="Ann") == ("done", "Ann is customer 7")


def test_the_http_step(start, shop):
    shop.answer = lambda request: {"city": "Oslo"} if request.path == "/parcels/7" else (404, {}, b"")
    chat = start("Parcels")
    assert [chat.say(number)["text"] for number in "78"] == ["It is in Oslo.", "I cannot find that parcel."]
