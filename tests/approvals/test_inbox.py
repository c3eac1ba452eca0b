import re

import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.urls import reverse, reverse_lazy

from runtime.models import Approval, Conversation, Notice, Recipient
from tests.support.acting import ended, listed, paused, statuses
from tests.support.shop import call

INBOX, SETTLED = reverse_lazy("admin:inbox"), reverse_lazy("admin:inbox_settled")


@pytest.fixture
def server(kept_server):
    return kept_server


@pytest.fixture
def staff(client, member):
    client.force_login(member)
    return client


@pytest.fixture
def work(api, refunds, shop):
    """Add a staff approval, a user's approval and an unknown outcome. Gives the staff approval's conversation."""
    refunds(shop.tool("cancel", approval="user"), shop.tool("charge", approval="none"), approval="staff")

    def work(order="A-1"):
        shop.plan("C-3", 502)
        api.start("support").say(call("C-3", "charge"))
        paused(api.start("support"), f"{'Please. ' * 20} {call('B-2', 'cancel')}")
        paused(chat := api.start("support", user="ann"), call(order, amount=80))
        return chat

    return work


def forms(page):
    return [{name: value} for name, value in re.findall(r'name="(approval|effect)" value="(\w+)"', page)]


def test_the_playground_puts_nothing_in_the_inbox(staff, api, refunds, workspace):
    Recipient.objects.create(workspace=workspace, address="staff@example.com", events=["approval.requested"])
    refunds(approval="staff")
    api.post("/agents/support/playground/")
    paused(api.start("support", environment="trial"), call("A-1"))
    assert (forms(staff.get(INBOX).text), Notice.objects.count()) == ([], 0)
    assert staff.get(reverse("admin:inbox_count")).json()["count"] == 0
    decision = {"approval": Approval.objects.get().pk, "decision": "approve"}
    assert "You approved" in staff.post(INBOX, decision, follow=True).text
    assert "Nothing is settled yet" in staff.get(SETTLED).text


def test_the_inbox_shows_what_staff_must_settle_with_its_exact_arguments(staff, work, shop):
    assert "Nothing waits" in staff.get(INBOX).text
    assert "in the inbox" not in staff.get("/admin/").text
    chat = work("<b>A\u202e91")
    page = staff.get(INBOX).text
    for shown in ("Amount in euros", ">80<", "&lt;b&gt;A\\u202e91", "ann (API)", shop.requests[0].key, "status 502"):
        assert shown in page
    assert "B-2" not in page
    assert "2 things in the inbox" in staff.get("/admin/").text
    transcript = staff.get(re.search(rf'href="([^"#]*{chat.id}[^"#]*)', page)[1]).text
    assert "Approval by staff: Refund" in transcript
    assert forms(transcript) == forms(page)[1:]


@pytest.mark.parametrize(("decision", "status", "orders"), [("approve", "done", ["A-1"]), ("reject", "rejected", [])])
def test_a_decision_in_the_inbox_resumes_the_turn_once(staff, work, shop, decision, status, orders):
    chat = work()
    _, form = forms(staff.get(INBOX).text)
    assert "“Refund”" in staff.post(INBOX, form | {"decision": decision}, follow=True).text
    assert "already" in staff.post(INBOX, form | {"decision": "approve"}, follow=True).text
    assert (statuses(ended(chat)), shop.orders[1:]) == ([status], orders)
    for page in (SETTLED, reverse("admin:runtime_conversation_change", args=[chat.id])):
        assert re.search(r"(Approved|Rejected) by member, <[^>]+>\d+ \w+ \d{4}, \d\d:\d\d UTC", staff.get(page).text)


@pytest.mark.parametrize(("happened", "status"), [("yes", "done"), ("no", "failed")])
def test_an_unknown_outcome_is_resolved_and_until_then_keeps_its_conversation(staff, work, api, happened, status):
    work()
    form, _ = forms(staff.get(INBOX).text)
    [effect] = listed(api, "side-effects")
    deleting = reverse("admin:runtime_conversation_delete", args=[effect["conversation"]])
    assert "Settle it in the inbox first" in staff.post(deleting, {"post": "yes"}).text
    assert staff.post(INBOX, form).status_code == 400
    assert form not in forms(staff.post(INBOX, form | {"happened": happened}, follow=True).text)
    assert [(each["status"], each["checked_by"]) for each in listed(api, "side-effects")] == [(status, "member")]
    assert "Checked by member" in staff.get(SETTLED).text
    staff.post(deleting, {"post": "yes"})
    assert not Conversation.objects.filter(pk=effect["conversation"]).exists()


def test_only_the_workspaces_members_use_its_inbox_and_only_by_posting(staff, outsider, work, api):
    work()
    answers = [form | {"decision": "approve", "happened": "yes"} for form in forms(staff.get(INBOX).text)]
    [own] = listed(api, "approvals", kind="user")
    assert [staff.get(INBOX, answer).status_code for answer in answers] == [200, 200]
    assert staff.post(INBOX, {"approval": own["id"], "decision": "approve"}).status_code == 403
    staff.force_login(outsider)
    assert "Nothing waits" in staff.get(INBOX).text
    assert [staff.post(INBOX, answer).status_code for answer in answers] == [404, 404]
    staff.logout()
    assert all(staff.post(INBOX, answer).url.startswith("/admin/login/") for answer in answers)
    assert len(listed(api, "approvals", status="pending")) == 2
    assert len(listed(api, "side-effects", status="unknown")) == 1


def test_more_work_takes_no_more_queries(staff, work):
    def queries():
        work()
        with CaptureQueriesContext(database) as captured:
            for url in (INBOX, "/api/v1/approvals/", "/api/v1/side-effects/"):
                assert staff.get(url).status_code == 200
        return len(captured)

    assert queries() == queries()
