from playwright.sync_api import expect

from runtime.knowledge.models import Document
from runtime.models import Conversation
from tests.console.test_feedback import rate

ANSWER = """**We never open.** <img src=x> ![map](http://127.0.0.1:9/map.png) [here](javascript:alert(1))

| Day | Hours of the shop | Hours of the workshop | Hours of the telephone | Remarks |
|---|---|---|---|---|
| Monday | none | none | none | Unfortunately |

- one
- two"""


def test_on_a_phone_staff_find_a_bad_answer_put_it_right_and_erase_its_user(
    page, sign_in, member, server, api, deploy, connection
):
    deploy(prompt="You help."), deploy("Sales")
    api.start("sales").say("Hello")
    chat = api.start("support", user="ann@example.com")
    chat.say(f"When do you open? {'long' * 40} [[say {ANSWER}]]")
    rate(chat, "down", comment="That cannot be true")
    sign_in(member)
    page.set_viewport_size({"width": 390, "height": 844})
    page.on("dialog", lambda dialog: dialog.accept())

    def press(role, name):
        """Nothing on the page that is left may scroll sideways, except a table or code in an answer."""
        wide = "all => all.filter(e => e.getBoundingClientRect().right > innerWidth && !e.closest('.markdown')).length"
        assert page.locator("#content *").evaluate_all(wide) == 0
        page.get_by_role(role, name=name).first.click()

    page.goto(f"{server}/admin/")
    expect(page.get_by_role("img", name="over time")).to_have_count(6)
    page.get_by_role("combobox", name="Agent").select_option("support")
    expect(page.get_by_role("heading", name="Support, last 7 days")).to_be_visible()
    press("link", "1 answer with a thumb down")
    expect(page.locator(".markdown strong")).to_have_text("We never open.")
    expect(page.locator(".markdown :is(img, a[href^=javascript])")).to_have_count(0)
    page.get_by_text("Give the right answer").click()
    page.get_by_label("Question").fill("When do you open?")
    page.get_by_label("Right answer").fill("At nine.")
    press("button", "Add to knowledge")
    expect(page.get_by_text("No bad answer waits for you")).to_be_visible()
    assert Document.objects.get().title == "When do you open?"

    page.goto(f"{server}/admin/runtime/conversation/")
    page.get_by_role("searchbox").fill("workshop")
    press("button", "Search")
    expect(page.locator("mark")).to_have_text("workshop")
    with page.expect_download() as download:
        press("link", "CSV")
    assert "ann@example.com" in (exported := download.value.path().read_text()) and "Hello" not in exported
    press("link", "When do you open?")
    expect(page.locator(".markdown table")).to_be_visible()
    press("link", "This user's data")
    press("button", "Erase everything")
    expect(page.get_by_text("Everything about that user is erased")).to_be_visible()

    page.goto(f"{server}/admin/runtime/conversation/")
    page.get_by_role("checkbox", name="Hello").check()
    press("button", "Delete the chosen")
    press("button", "Yes, delete")
    expect(page.get_by_text("No conversations yet")).to_be_visible()
    assert not Conversation.objects.exists()
