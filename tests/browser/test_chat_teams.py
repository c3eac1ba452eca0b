"""Who is speaking, how far a goal has come, and what an answer drew on."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, call


@pytest.fixture
def open_chat(page, server, connection, deploy):
    def open_chat(**keys):
        deploy(access="public", **keys)
        return ChatPage(page, server, "support")

    return open_chat


def test_a_handoff_is_shown_and_later_replies_name_their_speaker(open_chat, page):
    chat = open_chat(team=[{"name": "billing", "title": "Billing desk"}])
    chat.say("[[say One]]", f"{call('transfer_to_agent', name='billing')} [[say Two]]", "[[say Three]]")
    for _ in ("live", "reloaded"):
        expect(chat.replies).to_have_text(["One", "Billing desk took over Two", "Three"], use_inner_text=True)
        speakers = ["Support said:", "Billing desk said:", "Billing desk said:"]
        expect(chat.log.locator(".reply").get_by_role("heading")).to_have_text(speakers)
        expect(chat.log.locator(".speaker:visible")).to_have_text(["Billing desk"])
        page.reload()


def test_the_steps_of_a_goal_are_ticked_off(open_chat, page):
    tools = [{"name": name, "mock": "ok"} for name in ("look", "compare", "book")]
    tools[-1]["approval"] = "user"
    chat = open_chat(
        tools=tools, steps=[{"tool": "look", "label": "Look around"}, {"tool": "compare", "optional": True}, "book"]
    )
    expect(chat.steps).to_have_text(["Look around: next", "Compare: waiting", "Book: waiting"])
    chat.say(call("look"))
    page.reload()
    expect(chat.steps).to_have_text(["Look around: done", "Compare: next", "Book: waiting"])
    expect(page.get_by_text("1 of 3 done")).to_be_visible()

    chat.send("[[words 2000]] [[delay 20]]")
    expect(chat.replies.last).to_contain_text("w2")
    expect(chat.steps.first).to_have_text("Look around: done")
    chat.choose("Stop")
    chat.send(call("book"))
    expect(chat.steps).to_have_text(["Look around: done", "Compare: skipped", "Book: next"])
    chat.choose("Approve")
    expect(chat.steps).to_have_text(["Look around: done", "Compare: skipped", "Book: done"])
    expect(page.get_by_text("Finished")).to_be_visible()


def test_a_mock_is_marked_while_the_reply_still_runs(open_chat):
    chat = open_chat(tools=[{"name": "look", "mock": "ok"}])
    chat.send(f"{call('look')} [[words 2000]] [[delay 20]]")
    expect(chat.replies.last.get_by_text("Mock", exact=True)).to_be_visible()
    chat.choose("Stop")


def test_sources_are_listed_with_a_link_and_an_excerpt_where_they_have_one(open_chat, page):
    sources = [
        {"title": "Returns", "url": "https://shop.example/returns", "excerpt": "Within <b>30</b> days."},
        {"title": "handbook.pdf", "url": "", "excerpt": ""},
        {"title": "Notes", "url": "file:///srv/notes.txt", "excerpt": ""},
    ]

    def with_sources(route):
        response = route.fetch()
        route.fulfill(
            response=response, body=response.text().replace('"sources":[]', f'"sources":{json.dumps(sources)}')
        )

    chat = open_chat()
    page.route("**/messages/*", with_sources)
    chat.say("[[say Thirty days]]")
    expect(chat.log.get_by_role("listitem")).to_have_text(["Returns", "handbook.pdf", "Notes"], use_inner_text=True)
    expect(chat.log.get_by_role("link")).to_have_attribute("href", "https://shop.example/returns")
    chat.log.get_by_role("button", name="Excerpt from").click()
    expect(chat.log.get_by_role("blockquote")).to_have_text("Within <b>30</b> days.")
