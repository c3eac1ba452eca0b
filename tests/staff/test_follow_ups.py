import re

from standardwebhooks import Webhook

from tests.staff.desk import ASK
from tests.support.acting import listed, statuses
from tests.support.chat_page import call
from tests.support.notices import deliver

FILE = call("file_follow_up", contact="ann@example.com", name="<b>Ann", summary="A billing issue")


def test_staff_get_the_contact_with_the_transcript_once(support, visitor, api, tell, mailbox, webhook):
    support()
    tell("team@example.com")
    secret = tell(webhook.url).secret
    chat = visitor.start("support")
    assert statuses(chat.say(call("file_follow_up", contact="unknown", summary="?"))) == ["failed"]
    assert not listed(api, "follow-ups")
    chat.say("I was charged twice.", FILE, FILE)
    deliver()
    [message] = mailbox
    assert {"Contact: ann@example.com", "User: I was charged twice."} <= set(message.get_content().splitlines())
    assert {"from": "User", "text": "I was charged twice."} in Webhook(secret).verify(*webhook.requests[0])["data"][
        "transcript"
    ]
    [follow_up] = listed(api, "follow-ups")
    closing = f"/follow-ups/{follow_up['id']}/close/"
    assert api.post(closing, json={"note": "Called her"}).json()["status"] == "done"
    assert api.post(closing, json={}).status_code == 409


def test_the_inbox_and_its_count_hold_takeovers_and_follow_ups(support, visitor, staff):
    support()
    visitor.start("support").say(FILE)
    (chat := visitor.start("support")).say(ASK)
    page = staff.get("/admin/inbox/").text
    for shown in ("&lt;b&gt;Ann", "ann@example.com", "Wants a refund", f"/admin/inbox/live/{chat.id}/"):
        assert shown in page
    assert "Watch or take over" in staff.get(f"/admin/runtime/conversation/{chat.id}/change/").text
    assert "2 things" in staff.get("/admin/").text
    form = {"follow_up": re.search(r'name="follow_up" value="(\d+)"', page)[1], "note": "Called her"}
    assert "ann@example.com" not in staff.post("/admin/inbox/", form, follow=True).text
    assert "Called her" in staff.get("/admin/inbox/settled/").text
