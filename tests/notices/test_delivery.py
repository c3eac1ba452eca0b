from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook

from agentplatform import mail
from builder.models import PrivateOrigin
from runtime.models import Notice, Recipient
from runtime.notices import Event, delivery, notify, tasks
from tests.support.acting import paused
from tests.support.notices import deliver
from tests.support.servers import eventually, free_port
from tests.support.shop import call


@pytest.fixture
def agent(deploy, connection):
    return deploy(name="Café\nBcc: eve@example.com", slug="support")


def hurry():
    Notice.objects.exclude(due_at=None).update(due_at=timezone.now())
    deliver()


def test_staff_are_told_of_an_approval_and_of_an_unknown_outcome(api, refunds, shop, tell, mailbox, webhook):
    refunds(shop.tool("cancel", approval="user"), shop.tool("charge", approval="none"), approval="staff")
    tell("team@example.com", Event.APPROVAL)
    secret = tell(webhook.url).secret
    paused(api.start("support"), call("B-2", "cancel"))
    approval = paused(chat := api.start("support", user="ann"), call("A-1"))
    shop.plan("C-3", 502)
    api.start("support").say(call("C-3", "charge"))
    deliver()
    [message] = mailbox
    assert (message["To"], message["Subject"]) == ("team@example.com", "Support: “Refund” needs approval")
    assert "/admin/inbox/?workspace=default" in message.get_content()
    asked, unknown = (Webhook(secret).verify(*request) for request in webhook.requests)
    assert (asked["type"], unknown["type"]) == ("approval.requested", "outcome.unknown")
    assert asked["data"].items() >= {"approval": approval["id"], "conversation": chat.id, "user": "ann"}.items()
    assert unknown["data"]["tool"] == "charge"


def test_a_notice_is_stored_with_its_event_or_not_at_all_and_once(agent, tell, mailbox, elsewhere):
    tell("team@example.com")
    Recipient.objects.create(workspace=elsewhere, address="other@example.com", events=Event.values)
    with transaction.atomic():
        notify(agent, Event.BUDGET_SPENT, "Undone")
        transaction.set_rollback(True)
    for day in ("Monday", "Monday", "Tuesday"):
        notify(agent, Event.BUDGET_LOW, f"{agent.name} on {day}", once=day)
    deliver()
    deliver()
    assert [each["Subject"] for each in mailbox] == [f"Café Bcc: eve@example.com on {d}day" for d in ("Mon", "Tues")]


def test_a_webhook_is_tried_again_later_with_the_same_id_and_body(agent, tell, webhook):
    tell(webhook.url)
    webhook.statuses += [500, 307]
    notify(agent, Event.BUDGET_LOW, "Low")
    deliver()
    deliver()
    assert Notice.objects.values_list("attempts", "error").get() == (1, "The webhook answered with status 500.")
    hurry()
    hurry()
    assert len(webhook.requests) == 3
    assert len({(body, headers["webhook-id"]) for body, headers in webhook.requests}) == 1
    assert Notice.objects.values_list("status", "error", "due_at").get() == ("delivered", "", None)


def test_a_mail_server_that_stays_down_fails_the_notice_in_the_end(agent, tell, mailbox, settings):
    tell("team@example.com")
    settings.MAILERS = mail.mailers(f"smtp://127.0.0.1:{free_port()}")
    notify(agent, Event.BUDGET_LOW, "Low")
    for _ in range(len(delivery.RETRY_AFTER_SECONDS) + 3):
        hurry()
    notice = Notice.objects.get()
    assert (notice.status, notice.attempts) == ("failed", 10)
    assert "refused" in notice.error


def test_a_private_webhook_is_not_called_once_the_operators_leave_is_gone(agent, tell, webhook):
    tell(webhook.url)
    PrivateOrigin.objects.all().delete()
    notify(agent, Event.BUDGET_LOW, "Low")
    deliver()
    assert "private address" in Notice.objects.get().error
    assert not webhook.requests


def test_a_webhook_that_hangs_holds_up_neither_the_worker_nor_others(transactional_db, agent, tell, webhook, mailbox):
    tell(webhook.url)
    tell("team@example.com")
    webhook.is_open.clear()
    notify(agent, Event.BUDGET_LOW, "Low")
    tasks.deliver()
    eventually(lambda: mailbox and webhook.requests)
    tasks.deliver()
    webhook.is_open.set()
    eventually(lambda: not tasks.couriers)
    assert [*Notice.objects.values_list("status", "attempts")] == [("delivered", 1)] * 2


def test_old_notices_are_forgotten_unless_they_still_wait(agent, tell, webhook):
    tell(webhook.url)
    notify(agent, Event.BUDGET_LOW, "Delivered")
    deliver()
    notify(agent, Event.BUDGET_LOW, "Waiting")
    Notice.objects.update(created_at=timezone.now() - timedelta(days=31))
    tasks.forget_old()
    assert Notice.objects.get().subject == "Waiting"


def test_a_conversation_that_a_rule_ends_is_reported(deploy, api, tell, webhook):
    rule = {"name": "Bye", "conditions": [{"type": "inputmatcher", "expressions": "*"}], "actions": "CONVERSATION_END"}
    deploy(packages=[{"steps": [{"type": "rules", "groups": [{"rules": [rule]}]}]}])
    secret = tell(webhook.url, Event.CONVERSATION_ENDED).secret
    (chat := api.start("support")).say("Bye")
    deliver()
    assert [Webhook(secret).verify(*request)["data"]["conversation"] for request in webhook.requests] == [chat.id]


def test_the_mail_servers_address_is_read_or_refused():
    options = mail.mailers("smtp+tls://me%40example.com:p%2Fss@mail.example.com")["default"]["OPTIONS"]
    assert options.items() >= {"username": "me@example.com", "password": "p/ss", "use_tls": True}.items()
    for wrong in ("mail.example.com", "smtp://", "smtp://host:port", "smtp://host?tls=1"):
        with pytest.raises(ImproperlyConfigured, match="EMAIL_URL must look like"):
            mail.mailers(wrong)
