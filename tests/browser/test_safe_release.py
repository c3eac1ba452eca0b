"""A bad answer becomes a test, is mended in the playground, deployed, compared and rolled back."""

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage

BAD, GOOD = "We never refund.", "Refunds take 5 days."


def test_from_a_bad_answer_to_a_rollback(server, member, deploy, connection, api, sign_in, page):
    def press(name):
        page.get_by_role("button", name=name).first.click()

    deploy(prompt=f"[[obey]][[say {BAD}]]")
    sign_in(member)
    chat = ChatPage(page, server, "support")
    chat.say("Can I get a refund?")
    with page.expect_response(lambda response: response.url.count("/feedback/")):
        press("Bad answer")

    page.goto(f"{server}/admin/feedback/")
    page.get_by_role("link", name="Open the conversation").click()
    page.get_by_label("A good answer contains").fill("5 days")
    press("Make a test")
    press("Run tests")
    expect(page.get_by_text(f'The answer "{BAD}" does not contain "5 days".')).to_be_visible()
    page.get_by_role("link", name="Back to Support").click()

    page.get_by_text("Playground", exact=True).click()
    page.get_by_label("System prompt").fill(f"[[obey]][[say {GOOD}]]")
    with page.expect_navigation():
        press("Save and try")
    playground = page.frame_locator("iframe")
    playground.get_by_role("textbox", name="Message").fill("Can I get a refund?")
    playground.get_by_role("button", name="Send").click()
    expect(playground.get_by_role("log")).to_contain_text(GOOD)
    expect(playground.get_by_role("region", name="Traces")).to_contain_text("Answer any message")
    assert api.start("support").say("And me?")["text"] == BAD

    page.get_by_label("Note for the next version").fill("Say how long refunds take")
    page.get_by_text("Try it on some conversations first").click()
    page.get_by_label("Share, in percent").fill("50")
    press("Start a canary")
    expect(page.get_by_text("1 of 1 tests passed")).to_be_visible()
    answers = [api.start("support").say("And me?")["text"] for _ in range(25)]
    page.get_by_role("link", name="Back to Support").click()
    page.get_by_role("link", name="Compare the two").click()
    turns = page.get_by_role("row", name="Turns").get_by_role("cell")
    expect(turns).to_have_text([str(answers.count(BAD)), str(answers.count(GOOD))])
    expect(page.locator("ins").last).to_contain_text("Refunds take 5 days")

    press("Deploy to everybody")
    assert api.start("support").say("And now?")["text"] == GOOD
    press("Roll back to version 1")
    expect(page.get_by_text("Rolled back. Version 1 is live in production.")).to_be_visible()
    assert api.start("support").say("And now?")["text"] == BAD
    expect(playground.get_by_role("log")).to_contain_text(GOOD)
