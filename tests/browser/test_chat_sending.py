"""Sending, stopping and retrying, also when things go wrong."""

import pytest
from playwright.sync_api import expect

from runtime.models import Conversation

MESSAGES = "**/messages/*"


def lose_the_answer(route):
    route.fetch()
    route.abort()


def test_enter_sends_and_shift_enter_breaks_the_line(chat, page, model):
    expect(chat.field).to_be_focused()
    for key in ("a", "Shift+Enter", "b", "Enter"):
        page.keyboard.press(key)
    expect(chat.replies.last).to_contain_text("w4")
    assert model.requests()[0]["messages"][-1]["content"] == "a\nb"
    expect(chat.field).to_be_empty()


@pytest.mark.parametrize("sign", [{"isComposing": True}, {"keyCode": 229}], ids=["chrome", "safari"])
def test_enter_that_confirms_an_input_method_does_not_send(chat, sign):
    chat.field.fill("日本")
    chat.field.dispatch_event("keydown", {"key": "Enter", **sign})
    expect(chat.field).to_have_value("日本")
    chat.field.dispatch_event("keydown", {"key": "Enter"})
    expect(chat.inputs).to_have_text(["日本"])


def test_escape_stops_a_reply_and_keeps_what_was_written(chat, page):
    chat.send("[[words 2000]] [[delay 20]]")
    expect(chat.replies.last).to_contain_text("w2")
    page.keyboard.press("Escape")
    expect(chat.log.get_by_text("Stopped")).to_be_visible()
    expect(chat.replies.last).to_contain_text("w0 w1 w2")
    expect(chat.field).to_be_focused()


def test_a_retry_takes_the_place_of_a_failed_turn(chat, page):
    chat.say("[[say First]]", "[[status 400 1]] [[say Second]]")
    expect(chat.log).to_contain_text("scripted 400")
    chat.button("Retry").click()
    expect(chat.replies).to_have_text(["Hello!", "First", "Second"])
    page.reload()
    expect(chat.replies).to_have_text(["Hello!", "First", "Second"])
    expect(chat.log).not_to_contain_text("scripted 400")


def test_a_refused_message_returns_to_the_field_with_the_cause(chat, page):
    page.route(MESSAGES, lambda route: route.fulfill(status=429, json={"error": {"message": "Slow down."}}))
    chat.say("Dear agent")
    expect(page.get_by_role("alert")).to_have_text("Your message was not sent. Slow down.")
    expect(chat.field).to_have_value("Dear agent")
    expect(chat.inputs).to_have_count(0)
    page.reload()
    expect(chat.field).to_have_value("Dear agent")


def test_a_message_sent_again_after_a_lost_answer_runs_once(chat, page, model):
    page.route(MESSAGES, lose_the_answer, times=1)
    chat.say("[[say Once]]")
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    chat.button("Send").click()
    expect(chat.replies).to_have_text(["Hello!", "Once"])
    assert len(model.requests()) == 1


def test_a_message_that_did_arrive_leaves_the_field_on_reload(chat, page):
    page.route(MESSAGES, lose_the_answer, times=1)
    chat.say("[[say Once]]")
    expect(chat.field).to_have_value("[[say Once]]")
    page.reload()
    expect(chat.replies).to_have_text(["Hello!", "Once"])
    expect(chat.field).to_be_empty()


def test_a_stream_that_breaks_off_is_picked_up(chat, page):
    def cut(route):
        response = route.fetch()
        route.fulfill(response=response, body=response.text().partition("\n\n")[0] + "\n\n")

    page.route(MESSAGES, cut)
    chat.say("[[say One two three]] [[delay 20]]")
    expect(chat.replies).to_have_text(["Hello!", "One two three"])


def test_a_message_to_a_deleted_conversation_is_kept_for_a_new_one(chat, page):
    Conversation.objects.all().delete()
    chat.say("[[say Still here]]")
    expect(page.get_by_role("alert")).to_contain_text("no longer exists")
    chat.button("Send").click()
    expect(chat.replies).to_have_text(["Hello!", "Still here"])


def test_a_message_over_the_limit_is_held_back(chat, page):
    chat.field.fill("word " * 80_001)
    expect(page.get_by_text("Too long")).to_be_visible()
    expect(chat.button("Send")).to_be_disabled()
