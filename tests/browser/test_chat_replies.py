"""How a reply is drawn."""

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage


def test_markdown_is_drawn_with_highlighted_code_and_aligned_tables(chat):
    chat.say("[[say ## Plan\n\n```python\nimport os\n```\n\n| Item | Price |\n|---|--:|\n| Tea | 3 |]]")
    expect(chat.log.get_by_role("heading", name="Plan")).to_be_visible()
    expect(chat.log.locator(".hljs-keyword")).to_have_text("import")
    expect(chat.log.get_by_role("cell", name="3")).to_have_css("text-align", "right")


def test_a_reply_and_its_code_can_be_copied(chat, page):
    chat.say("[[say Run **this**:\n\n```sh\nls -l\n```]]")
    chat.button("Copy code").click()
    assert page.evaluate("navigator.clipboard.readText()") == "ls -l"
    chat.button("Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "Run **this**:\n\n```sh\nls -l\n```"


def test_html_stays_text_and_images_become_links(chat, model):
    picture = f"{model.origin}/hook/cat.png"
    chat.say(f"[[say <b>bold</b> <img src=x> ![cat]({picture}) [run](javascript:void(0)) setup.py]]")
    expect(chat.replies.last).to_contain_text("<b>bold</b> <img src=x>")
    expect(chat.log.locator("img, b")).to_have_count(0)
    link = chat.log.get_by_role("link")
    expect(link).to_have_text(["Image: cat"])
    assert [link.get_attribute(name) for name in ("href", "target", "rel")] == [
        picture,
        "_blank",
        "noopener noreferrer",
    ]


def test_what_the_user_wrote_is_plain_text_with_its_line_breaks(chat):
    chat.say("**one**\n<i>two</i>")
    assert chat.inputs.inner_text() == "**one**\n<i>two</i>"


def test_a_tool_call_opens_to_show_its_arguments_and_result(chat):
    chat.say('[[call calculator {"expression": "17*23"}]] [[say Done]]')
    expect(chat.log.get_by_text("391")).to_be_hidden()
    chat.log.get_by_text("Used calculator").click()
    expect(chat.log.get_by_role("definition")).to_contain_text(["17*23", "391"], use_inner_text=True)


def test_a_visitor_sees_only_that_a_tool_was_used(page, server, connection, deploy):
    deploy(access="public", tools=["calculator"])
    chat = ChatPage(page, server, "support")
    chat.say('[[call calculator {"expression": "17*23"}]] [[say Done]]')
    expect(chat.log.get_by_text("Used calculator")).to_be_visible()
    expect(chat.log.locator("details")).to_have_count(0)
    expect(page.get_by_role("link", name="Edit agent")).to_have_count(0)


def test_only_a_finished_reply_is_announced(chat, page):
    chat.send("[[words 2000]] [[delay 20]]")
    expect(chat.replies.last).to_contain_text("w3")
    expect(chat.log).to_have_attribute("aria-live", "off")
    expect(page.get_by_role("status")).to_be_empty()
    chat.button("Stop").click()
    expect(page.get_by_role("status")).to_contain_text("w0 w1 w2 w3")


def test_scrolling_follows_a_reply_until_the_reader_scrolls_up(chat, page):
    page.set_viewport_size({"width": 390, "height": 400})
    scroller = page.locator(".scroller")
    chat.send("[[words 9000]] [[delay 5]]")
    expect(chat.inputs).not_to_be_in_viewport()
    expect(chat.button("Jump to latest")).to_be_hidden()

    scroller.hover()
    page.mouse.wheel(0, -100_000)
    expect(chat.button("Jump to latest")).to_be_visible()
    expect(chat.replies.last).to_contain_text(f"w{len(chat.replies.last.inner_text().split()) + 50} ")
    expect(chat.inputs).to_be_in_viewport()

    chat.button("Jump to latest").click()
    chat.button("Stop").click()
    expect(chat.log.get_by_text("Stopped")).to_be_in_viewport()
