"""The card that asks for an approval, and what follows a decision."""

import pytest
from playwright.sync_api import expect

from runtime.models import Approval
from tests.support.acting import kept_server  # noqa: F401
from tests.support.chat_page import ChatPage, call

REFUND = f"{call('refund', order='A-1')} [[say Settled]]"


@pytest.fixture
def shop(page, server, sign_in, member, connection, deploy, model):
    """Opens a chat with an agent that can refund: a member's, or with `access="public"` a visitor's."""

    def shop(access="private", **keys):
        parameters = {"properties": {"order": {"title": "Order number"}}, "additionalProperties": True}
        http = {"method": "POST", "url": f"{model.origin}/hook/refund"}
        deploy(access=access, tools=[{"name": "refund", "parameters": parameters, "http": http, **keys}])
        if access == "private":
            sign_in(member)
        return ChatPage(page, server, "support")

    return shop


@pytest.fixture
def refunds(model):
    return lambda: [each["body"] for each in model.http.get("/_log").json() if each["path"] == "/hook/refund"]


def test_the_card_shows_each_argument_under_its_label_and_approve_runs_the_tool(shop, page, refunds):
    chat = shop()
    chat.say(f"{call('refund', order='A-1', amountDue=12.5)} [[say Settled]]")
    card = page.get_by_role("group", name="Needs your approval: Refund")
    expect(card.get_by_role("term")).to_have_text(["Order number", "Amount due"])
    expect(card.get_by_role("definition")).to_have_text(["A-1", "12.5"])
    expect(chat.replies.last).to_have_text("Waiting to use refund", use_inner_text=True)
    assert refunds() == []

    chat.choose("Approve")
    expect(chat.replies.last).to_have_text("Used refund Settled", use_inner_text=True)
    expect(card).to_be_hidden()
    assert refunds() == [{"order": "A-1", "amountDue": 12.5}]


def test_values_of_every_kind_are_shown_exactly(shop, page):
    chat = shop()
    values = {"id": 9007199254740993, "note": "<b>**a**</b>\u200b", "rush": False, "fee": 0, "memo": ""}
    chat.say(call("refund", **values, items=[{"sku": "T-1"}]))
    shown = ["9007199254740993", "<b>**a**</b>[U+200B]", "No", "0", "Empty", "skuT-1", "T-1"]
    expect(chat.cards.get_by_role("definition")).to_have_text(shown)
    page.set_viewport_size({"width": 320, "height": 600})
    page.reload()
    expect(chat.cards.get_by_role("definition")).to_have_text(shown)
    assert page.locator(".scroller").evaluate("node => node.scrollWidth === node.clientWidth")


def test_a_card_is_announced_and_can_be_rejected_by_keyboard(shop, page, refunds):
    chat = shop()
    chat.say(REFUND)
    expect(page.get_by_role("status")).to_contain_text("Needs your approval Refund Order number A-1")
    expect(chat.field).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(chat.button("Reject")).to_be_focused()
    page.keyboard.press("Enter")
    expect(chat.replies.last).to_have_text("Not approved: refund Settled", use_inner_text=True)
    expect(chat.field).to_be_focused()
    assert refunds() == []


def test_a_double_click_decides_once_and_never_the_next_card(shop, page, refunds):
    chat, decisions = shop(), []
    page.on("request", lambda request: "/approvals/" in request.url and decisions.append(request.url))
    chat.say(f"{call('refund', order='A-1')} {call('refund', order='B-2')} [[say Settled]]")
    chat.button("Approve").first.dblclick()
    expect(chat.cards.get_by_role("definition")).to_have_text(["B-2"])
    chat.button("Approve").dispatch_event("click", {"detail": 2})
    chat.choose("Reject")
    assert len(decisions) == 2
    assert refunds() == [{"order": "A-1"}]


def test_retry_says_why_it_will_not_repeat_a_refund(shop, refunds):
    chat = shop(approval="none")
    chat.say(f"{call('refund', order='A-1')} [[say Settled]]")
    chat.button("Retry").click()
    expect(chat.page.get_by_text("could act twice")).to_be_visible()
    assert refunds() == [{"order": "A-1"}]


def test_a_call_that_still_waits_is_not_shown_as_running_beside_an_approved_one(shop, model):
    chat = shop(http={"method": "POST", "url": f"{model.origin}/hook/refund?sleep=1"})
    chat.say(f"{call('refund', order='A-1')} {call('refund', order='B-2')}")
    chat.log.evaluate("""log => new MutationObserver(() => (window.seen += log.innerText))
        .observe(log, {subtree: true, childList: true})""")
    chat.choose("Approve")
    seen = chat.page.evaluate("seen")
    assert "Used" in seen and "Using" not in seen


def test_a_card_survives_a_reload_and_so_does_the_reply_after_it(shop, page, refunds):
    chat = shop()
    chat.say(f"{call('refund', order='A-1')} [[words 2000]] [[delay 20]]")
    page.reload()
    chat.button("Approve").click()
    expect(chat.replies.last).to_contain_text("w2")
    page.reload()
    expect(chat.replies.last).to_contain_text("w40")
    assert chat.replies.last.inner_text().split()[:5] == ["Used", "refund", "w0", "w1", "w2"]
    chat.choose("Stop")
    assert len(refunds()) == 1


def test_a_decision_made_in_another_tab_stands(shop, page, server, refunds):
    chat = shop()
    page.route("**/events/*", lambda route: route.fulfill(body=""))
    chat.say(REFUND)
    ChatPage(page.context.new_page(), server, "support").choose("Reject")
    chat.button("Approve").click()
    page.unroute("**/events/*")
    expect(chat.replies.last).to_have_text("Not approved: refund Settled", use_inner_text=True, timeout=20_000)
    expect(page.get_by_role("alert")).to_have_text("This approval is already rejected.")
    assert refunds() == []


def test_a_decision_that_does_not_arrive_can_be_made_again(shop, page, refunds):
    chat = shop()
    chat.say(REFUND)
    page.route("**/approvals/**", lambda route: route.abort(), times=1)
    chat.button("Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("Your decision could not be confirmed")
    chat.choose("Approve")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert len(refunds()) == 1


def test_writing_on_withdraws_the_request(shop, refunds):
    chat = shop()
    chat.say(REFUND, "[[say Never mind]]")
    expect(chat.replies).to_have_text(["Not approved: refund", "Never mind"], use_inner_text=True)
    expect(chat.cards).to_have_count(0)
    assert refunds() == []


def test_a_visitor_waits_for_staff_and_the_page_goes_on_by_itself(shop, api, refunds):
    chat = shop("public")
    chat.say(REFUND)
    expect(chat.cards).to_contain_text("Waiting for approval by staff")
    expect(chat.cards.get_by_role("button")).to_have_text(["Cancel request"])
    chat.field.fill("Thanks")
    expect(chat.button("Send")).to_be_disabled()

    api.post(f"/approvals/{Approval.objects.get().pk}/", json={"decision": "approve"}).raise_for_status()
    expect(chat.replies.last).to_have_text("Used refund Settled", use_inner_text=True, timeout=20_000)
    expect(chat.button("Send")).to_be_enabled()
    assert len(refunds()) == 1


def test_waiting_neither_redraws_the_card_nor_ends_on_escape(shop, page):
    chat = shop("public")
    chat.say(REFUND)
    chat.button("Cancel request").focus()
    page.keyboard.press("Escape")
    for _ in range(2):
        page.wait_for_event("response", lambda response: "/events/" in response.url)
    expect(chat.button("Cancel request")).to_be_focused()

    page.keyboard.press("Enter")
    expect(chat.replies.last).to_have_text("Not approved: refund")
    chat.say("[[say Free again]]")
    expect(chat.replies.last).to_have_text("Free again")


def test_a_member_can_decide_for_staff(shop, refunds):
    chat = shop(approval="staff")
    chat.say(REFUND)
    expect(chat.cards).to_contain_text("Visitors cannot")
    chat.choose("Approve")
    assert len(refunds()) == 1


def test_an_unknown_outcome_is_said_to_be_unknown(shop, model):
    chat = shop(
        "public", http={"method": "POST", "url": f"{model.origin}/hook?sleep=1"}, approval="user", timeout_ms=100
    )
    chat.say(REFUND)
    chat.choose("Approve")
    expect(chat.replies.last).to_contain_text("Outcome unknown: refund")
    expect(chat.replies.last).to_contain_text("Staff will check.")


def test_a_mock_is_marked_on_its_card_and_its_result(shop):
    chat = shop("public", http=None, mock="Refunded", approval="user")
    chat.say(REFUND)
    expect(chat.cards.get_by_text("Mock")).to_be_visible()
    chat.choose("Approve")
    expect(chat.replies.last).to_contain_text("Nothing real is done.")


def test_the_page_goes_on_when_a_request_expires(page, kept_server, deploy, connection):  # noqa: F811
    tool = {"name": "refund", "mock": "Refunded", "approval": "staff", "approval_expires_s": 2}
    deploy(access="public", tools=[tool])
    chat = ChatPage(page, kept_server, "support")
    chat.send(f"{call('refund')} [[results]]")
    expect(chat.cards).to_be_visible(timeout=20_000)
    expect(chat.replies.last).to_contain_text("Nobody approved this call in time", timeout=20_000)
    expect(chat.cards).to_be_hidden()
