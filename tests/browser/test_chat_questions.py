"""The page's part in the wizard: quick replies, the progress mark, secrets and the end."""

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.servers import eventually


@pytest.fixture
def wizard(page, server, sign_in, owner):
    """Only an operator may name the scripted model, whose address is private."""
    sign_in(owner)
    return ChatPage(page, server, "agent-father")


@pytest.fixture
def secret_field(wizard, page, model):
    wizard.say("openai-compatible", model.url, "Helper", "Hi", "Be brief")
    return page.get_by_label("Secret value")


def stored(page):
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_a_quick_reply_sends_its_label_and_moves_the_progress_mark(wizard, page, model):
    expect(page.get_by_role("progressbar", name="Getting started")).to_be_visible()
    wizard.say("openai-compatible", model.url, "Helper")
    wizard.button("Hello! How can I help?").click()
    expect(page.get_by_role("progressbar", name="Step 3 of 11")).to_be_visible()
    expect(wizard.inputs.last).to_have_text("Hello! How can I help?")
    expect(wizard.button("Hello! How can I help?")).to_have_count(0)
    expect(wizard.button("Retry")).to_have_count(0)
    expect(wizard.field).to_be_focused()


def test_a_secret_is_typed_hidden_and_kept_nowhere(wizard, page, model, secret_field):
    expect(secret_field).to_be_focused()
    expect(secret_field).to_have_attribute("type", "password")
    secret_field.fill(model.KEY)
    wizard.button("Show value").click()
    expect(secret_field).to_have_attribute("type", "text")

    held = []
    page.route("**/messages/*", lambda route: held.append(route), times=1)
    secret_field.press("Enter")
    expect(wizard.inputs.last).to_have_text("••••••••")
    assert model.KEY not in page.content() + stored(page)

    eventually(lambda: page.title() and held)[0].abort()  # Playwright runs handlers only during a call.
    expect(secret_field).to_have_value(model.KEY)
    assert model.KEY not in page.content() + stored(page)

    secret_field.press("Enter")
    expect(wizard.field).to_be_focused()
    expect(secret_field).to_have_value("")
    assert model.KEY not in page.content() + stored(page)


def test_each_row_of_the_summary_changes_its_answer(wizard, page, secret_field):
    wizard.button("No key").click()
    wizard.say("scripted", "0.7", "15s", "no", "10")
    page.get_by_role("row", name="Temperature").get_by_role("button", name="Change temperature").click()
    expect(page.get_by_role("table").get_by_role("button")).to_have_count(0)
    wizard.say("0.2")
    expect(page.get_by_role("row", name="Change temperature")).to_contain_text("0.2")


def test_an_ended_conversation_offers_a_new_one(wizard, page):
    wizard.say("cancel")
    page.reload()
    expect(wizard.log).to_contain_text("Cancelled")
    expect(wizard.field).to_be_hidden()
    wizard.button("Start the wizard again").click()
    expect(wizard.field).to_be_focused()
    expect(wizard.inputs).to_have_count(0)


def test_following_a_link_does_not_lead_into_an_ended_conversation(wizard, page, server):
    wizard.say("cancel")
    page.goto("about:blank")
    again = ChatPage(page, server, "agent-father")
    expect(again.field).to_be_visible()
    expect(again.inputs).to_have_count(0)
