import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from builder.admin.display import url_of
from builder.models import Secret, Step
from tests.own_tools import conftest as own_tools

shop, crm, secret = own_tools.shop, own_tools.crm, own_tools.secret


@pytest.fixture
def start(page, server, sign_in, owner, deploy, connection):
    def start(**keys):
        sign_in(owner)
        page.goto(server + url_of(deploy(**keys)))

    page.on("dialog", lambda dialog: dialog.accept())
    return start


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def add_tool(page, kind):
    page.get_by_text("Add a tool").click()
    page.get_by_role("link", name=kind).click()


def task():
    return Step.objects.get(type="llm").config


def test_a_refund_tool_is_built_by_clicking_and_runs_once_when_tried(page, start, shop, operator):
    start()
    add_tool(page, "HTTP request")
    page.locator("#id_name").fill("refund")
    press(page, "Add argument")
    page.keyboard.type("amount")
    page.get_by_label("Type").select_option("a number")
    press(page, "Add bound argument")
    page.keyboard.type("customer")
    page.get_by_label("Source").fill("user.id")
    page.get_by_label("Method").select_option("POST")
    page.get_by_label("Address").fill(shop.url)
    press(page, "Add header")
    page.keyboard.type("Authorization")
    page.get_by_label("Text", exact=True).fill("Bearer")
    page.get_by_label("What follows").select_option("then the secret")
    press(page, "Save and try")
    expect(page.get_by_text("Must say which secret to send.", exact=True)).to_be_visible()

    added_in_another_tab = Secret(name="shop")
    added_in_another_tab.prepare(operator, "hush-hush")
    added_in_another_tab.save()
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.get_by_label("Secret", exact=True).select_option("shop")
    press(page, "Add condition")
    page.keyboard.type("amount")
    page.get_by_label("Compared with").fill("50")
    press(page, "Save and try")

    expect(page.get_by_text("it really runs")).to_be_visible()
    assert task()["tools"][0]["approval_if"] == ["amount > 50"]
    page.get_by_label("Amount").fill("12.5")
    page.get_by_label("user.id").fill("ann")
    press(page, "Run it for real")
    expect(page.get_by_label("Result")).to_contain_text('"ok": true')
    page.reload()
    expect(page.get_by_text("did not run again")).to_be_visible()
    (sent,) = shop.requests
    assert json.loads(sent.body) == {"amount": 12.5, "customer": "ann"}
    assert sent.headers["Authorization"] == "Bearer hush-hush"


def test_an_mcp_servers_tools_are_ticked_and_tried_with_nested_arguments(page, start, crm):
    start()
    add_tool(page, "MCP server")
    page.get_by_label("Address").fill(crm.url)
    press(page, "Choose from the server's tools")
    page.get_by_label("move").check()
    press(page, "Save and try")
    page.get_by_label("Customer").fill("Ann")
    page.get_by_label("City").fill("Oslo")
    press(page, "Run it for real")
    expect(page.get_by_label("Result")).to_contain_text("Ann lives in Oslo")
    assert task()["tools"] == [{"mcp": {"url": crm.url, "tools": ["move"]}}]


@pytest.mark.parametrize("way", ["upload", "paste"])
def test_operations_are_chosen_from_an_openapi_document(page, start, shop, secret, way):
    start()
    add_tool(page, "From an OpenAPI document")
    file = Path(own_tools.__file__).with_name("shop.openapi.yaml")
    if way == "upload":
        page.set_input_files("[name=file]", file)
    else:
        page.get_by_label("Or paste it").fill(file.read_text(encoding="utf-8"))
    press(page, "Read it")
    expect(page.get_by_label("addPhoto")).to_be_disabled()
    page.get_by_label("Filter the operations").fill("/orders/")
    press(page, "Tick all shown")
    page.get_by_label("Secret for “token”").select_option("shop")
    page.get_by_label("Address of the API").fill("nowhere")
    press(page, "Add the tools")
    page.get_by_text("Must start with http://").wait_for()
    page.get_by_label("Address of the API").fill(shop.url)
    press(page, "Add the tools")
    expect(page.get_by_role("link", name="Add “127-0-0-1-key”")).to_be_visible()
    replace, delete = task()["tools"]
    assert (replace["http"]["headers"]["Authorization"]["secret"], delete["name"]) == ("shop", "delete_orders_id")


def test_a_goal_gets_steps_and_its_prompt_completes_mentions_by_keyboard(page, start):
    start(team=[{"name": "billing"}], prompts=[{"name": "tone", "text": "Be kind."}])
    page.get_by_role("link", name="Add a member or a goal").click()
    page.locator("#id_name").fill("returns")
    page.get_by_label("Calculator").check()
    press(page, "Add step")
    page.get_by_label("Tool", exact=True).select_option("calculator")

    page.get_by_label("System prompt").press_sequentially("Write to a@b")
    expect(page.get_by_role("listbox")).to_be_hidden()
    page.keyboard.type(" @agent")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["agent:main", "agent:billing"])
    page.keyboard.press("ArrowDown")
    page.keyboard.type("\n [@calc\n @")
    page.get_by_role("option", name="prompt:tone").click()
    page.keyboard.type(" @")
    page.keyboard.press("Escape")
    page.keyboard.type("\n")
    press(page, "Save")

    expect(page.get_by_role("list", name="Members, handoffs")).to_contain_text("1. calculator")
    prompt = "Write to a@b [@agent:billing] [@tool:calculator] [@prompt:tone] @\n"
    goal = {"name": "returns", "prompt": prompt, "tools": ["calculator"], "steps": [{"tool": "calculator"}]}
    assert task()["team"][1] == goal
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 390)


def test_a_request_is_added_to_an_http_step(page, start, shop):
    start(packages=[{"steps": [{"type": "http"}]}])
    page.get_by_role("link", name="HTTP calls", exact=True).click()
    press(page, "Add request")
    page.keyboard.type("look_up")
    request = page.get_by_role("listitem", name="Request")
    request.get_by_label("Address").fill(shop.url)
    request.get_by_label("Name", exact=True).fill("order")
    request.get_by_text("More settings").click()
    request.get_by_label("Retries").fill("2")
    press(page, "Save")
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    call = {"url": shop.url, "name": "order", "actions": ["look_up"], "retries": 2}
    assert Step.objects.get(type="http").config == {"calls": [call]}
