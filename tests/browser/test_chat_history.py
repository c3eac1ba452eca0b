"""What is still there after a reload, and moving between conversations."""

from playwright.sync_api import expect

from runtime.models import Conversation


def test_a_reload_picks_up_a_running_reply(chat, page):
    chat.send("[[words 2000]] [[delay 20]]")
    expect(chat.replies.last).to_contain_text("w2")
    page.reload()
    expect(chat.replies.last).to_contain_text("w30")
    words = chat.replies.last.inner_text().split()
    assert words == [f"w{number}" for number in range(len(words))]
    chat.button("Stop").click()
    expect(chat.log.get_by_text("Stopped")).to_be_visible()


def test_a_deleted_conversation_is_forgotten(chat, page):
    chat.say("[[say Old]]")
    Conversation.objects.all().delete()
    page.reload()
    chat.say("[[say New]]")
    expect(chat.replies).to_have_text(["Hello!", "New"])


def test_an_earlier_conversation_opens_from_the_sidebar(chat, page):
    chat.say("Apples")
    chat.button("New chat").click()
    chat.say("Pears")
    expect(chat.inputs).to_have_text(["Pears"])
    expect(page.get_by_role("navigation").get_by_role("listitem")).to_have_text(["Pears", "Apples"])
    chat.button("Apples").click()
    expect(chat.inputs).to_have_text(["Apples"])
    expect(chat.button("Apples")).to_have_attribute("aria-current", "true")


def test_a_running_reply_stays_out_of_the_next_conversation(chat):
    chat.send("Long [[words 2000]] [[delay 20]]")
    expect(chat.replies.last).to_contain_text("w2")
    chat.button("New chat").click()
    chat.say("[[say Short]]")
    expect(chat.replies).to_have_text(["Hello!", "Short"])
    chat.page.get_by_role("button", name="Long").click()
    chat.button("Stop").click()
    expect(chat.log.get_by_text("Stopped")).to_be_visible()


def test_on_a_phone_the_sidebar_is_a_drawer_and_wide_content_scrolls_by_itself(chat, page):
    page.set_viewport_size({"width": 360, "height": 700})
    chat.say(f"[[say |{'Heading|' * 9}\n|{'-|' * 9}\n\n```\n{'x' * 200}\n```]]")
    assert page.locator(".scroller").evaluate("node => node.scrollWidth === node.clientWidth")
    assert page.get_by_role("group", name="Table").evaluate("node => node.scrollWidth > node.clientWidth")
    expect(chat.button("New chat")).to_be_hidden()
    chat.button("Show conversations").click()
    expect(chat.button("New chat")).to_be_visible()
    page.keyboard.press("Escape")
    expect(chat.button("New chat")).to_be_hidden()
    expect(chat.button("Show conversations")).to_be_focused()


def test_the_theme_follows_the_system_until_one_is_chosen(chat, page):
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    chat.button("Dark mode").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
