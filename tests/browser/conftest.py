import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.chat_page import ChatPage

BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # The first is the quickest.
# Pages live for a second or two here, so helper processes and optimising compilers cost more than they save.
FLAGS = [
    "--disable-gpu",
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    "--js-flags=--no-maglev --no-opt",
]


@pytest.fixture(scope="session")
def browser():
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in the tests' thread.
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    """A page that fails the test on any script error or breach of the content security policy."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 900},
        permissions=["clipboard-read", "clipboard-write"],
        reduced_motion="reduce",
    )
    page, errors = context.new_page(), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    yield page
    context.close()
    assert not errors


@pytest.fixture
def sign_in(page, server, client):
    """Sign a user in, in the browser."""

    def sign_in(user):
        client.force_login(user)
        page.context.add_cookies(
            [{"name": name, "value": each.value, "url": server} for name, each in client.cookies.items()]
        )

    return sign_in


@pytest.fixture
def chat(page, server, sign_in, member, connection, deploy):
    """A member's chat with the agent Support."""
    deploy(intro="Hello!", tools=["calculator"])
    sign_in(member)
    return ChatPage(page, server, "support")
