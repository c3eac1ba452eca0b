"""What a newcomer does first: from the sign-in link, through the wizard, to the new agent's chat."""

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage


def make_an_agent(page, sign_in_link, model_url, key, model_name):
    """Gives the new agent's chat page."""
    page.goto(sign_in_link)
    server = page.url.removesuffix("/chat/agent-father/")
    wizard = ChatPage(page, server, "agent-father")
    wizard.say("openai-compatible", model_url, "Sums", "Hello! Give me a sum.", "You are a helpful assistant.")
    if key:
        page.locator("input[type=password]").fill(key)
        wizard.button("Send").click()
        expect(page.locator("input[type=password]")).to_be_hidden()
    else:
        wizard.button("No key").click()
    expect(wizard.button(model_name)).to_be_visible()
    wizard.say(model_name, "0", "60s", "yes", "calculator", "10")
    wizard.button("Create the agent!").click()
    link = wizard.log.locator("a[href$='/chat/sums/']")
    expect(link).to_be_visible(timeout=20_000)
    return ChatPage(page, link.get_attribute("href").removesuffix("/chat/sums/"), "sums")
