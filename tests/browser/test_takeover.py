import re

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, call
from tests.support.notices import deliver, mailbox, tell  # noqa: F401


def test_a_customer_asks_for_a_person_and_staff_get_the_mail_answer_and_hand_back(
    browser, page, server, sign_in, member, deploy, connection, model, tell, mailbox  # noqa: F811
):  # fmt: skip
    deploy(access="public", tools=["request_human"])
    tell("team@example.com")
    sign_in(member)
    page.clock.install()
    page.goto(f"{server}/admin/inbox/")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    with browser.new_context(viewport={"width": 390, "height": 800}) as phone:
        chat = ChatPage(phone.new_page(), server, "support")
        chat.say(f"I want a person. {call('request_human', reason='Charged twice')}")
        expect(chat.page.get_by_text("Waiting for a person")).to_be_visible()
        page.clock.fast_forward(10_000)
        expect(page.get_by_text("Charged twice")).to_be_visible()
        expect(page.get_by_role("link", name="Inbox 1")).to_be_visible()
        deliver()

        page.goto(re.search(r"http\S+", mailbox[0].get_content())[0])
        desk = page.get_by_role("log")
        expect(desk).to_contain_text("I want a person.")
        chat.say("It is order <b>7</b>.")
        expect(desk).to_contain_text("It is order <b>7</b>.")
        page.get_by_label("The user sees you as").fill("Ann")
        page.get_by_label("Your reply").fill("I have refunded 12 euros.")
        page.keyboard.press("Enter")
        expect(chat.log).to_contain_text(re.compile("Ann joined.*I have refunded 12 euros.", re.S))
        chat.page.reload()
        chat.say("Thank you!")
        expect(desk).to_contain_text("Thank you!")
        expect(chat.page.get_by_text("You are talking to a person")).to_be_visible()

        page.get_by_role("button", name="Hand back").click()
        expect(chat.log).to_contain_text("Support is answering again")
        expect(page.get_by_text("The agent is answering.")).to_be_visible()
        chat.say("How much was it? [[say Twelve.]]")
        expect(desk).to_contain_text("Twelve.")
        assert "I have refunded 12 euros." in str(model.requests()[-1]["messages"])

        page.get_by_role("button", name="Take over").click()
        expect(chat.page.get_by_text("You are talking to a person")).to_be_visible(timeout=20_000)


def test_a_thumb_and_its_comment_are_kept_and_can_be_taken_back(chat, page, api):
    def stored():
        [conversation] = api.get("/conversations/").json()["results"]
        return api.get(f"/conversations/{conversation['id']}/turns/").json()["results"][1]["feedback"]

    chat.say("Hello")
    chat.button("Bad answer").click()
    page.get_by_label("Add a comment").fill("Too short")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Thank you for your feedback.")).to_be_visible()
    assert stored() == {"rating": "down", "comment": "Too short"}
    page.reload()
    expect(chat.button("Bad answer")).to_have_attribute("aria-pressed", "true")
    with page.expect_response(re.compile("feedback")):
        chat.button("Bad answer").click()
    assert stored() is None
