import json

from playwright.sync_api import expect


def call(tool, **arguments):
    """The words that make the scripted model call a tool."""
    return f"[[call {tool} {json.dumps(arguments)}]]"


class ChatPage:
    """An agent's chat page, as a person uses it."""

    def __init__(self, page, server, slug):
        self.page = page
        self.log = page.get_by_role("log")
        self.field = page.get_by_role("textbox", name="Message")
        self.inputs = self.log.locator(".bubble")
        self.replies = self.log.locator(".parts")
        self.cards = self.log.locator(".approval")
        self.steps = page.get_by_role("list", name="Steps").get_by_role("listitem")
        page.goto(f"{server}/chat/{slug}/")
        self.log.get_by_role("heading").first.wait_for()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def send(self, text):
        self.field.fill(text)
        self.button("Send").click()

    def say(self, *texts):
        """Send each text and wait for its reply."""
        for text in texts:
            self.send(text)
            expect(self.button("Stop")).to_be_hidden(timeout=20_000)

    def choose(self, name):
        """Press a quick reply, Approve or Reject, and wait for what follows."""
        with self.page.expect_response(lambda response: response.request.method == "POST") as answer:
            self.button(name).first.click()
        assert answer.value.ok
        expect(self.log.locator("[aria-busy=true]")).to_have_count(0)
        expect(self.button("Stop")).to_be_hidden(timeout=20_000)
