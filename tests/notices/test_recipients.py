import re

import pytest
from django.urls import reverse
from standardwebhooks import Webhook

from runtime.models import Recipient
from runtime.notices import Event, notify
from tests.support.notices import deliver


@pytest.fixture
def boss(client, owner):
    client.force_login(owner)
    return client


def post(client, path, body=None):
    return client.post(f"/api/v1/{path}/", body or {}, content_type="application/json")


def test_a_webhooks_secret_is_given_once_and_can_be_replaced(boss, webhook):
    made = post(boss, "recipients", {"address": webhook.url, "events": ["budget.low"]}).json()
    path = f"recipients/{made['id']}"
    assert "whsec_" not in boss.get(f"/api/v1/{path}/").text
    secret = post(boss, f"{path}/new-secret").json()["secret"]
    assert secret != made["secret"]
    assert post(boss, f"{path}/test").json()["works"]
    assert Webhook(secret).verify(*webhook.requests[0])["type"] == "test"


@pytest.mark.parametrize(
    ("address", "events", "cause"),
    [
        ("a@example.com, b@example.com", ["budget.low"], "Give one email address"),
        ("a@example.com", ["budget.low"], "EMAIL_URL"),
        ("ftp://127.0.0.1/", ["budget.low"], "starts with https://"),
        ("a@example.com", [], "events: choose at least one"),
        ("a@example.com", ["budget"], "not a valid choice"),
    ],
)
def test_a_recipient_that_could_not_work_is_refused(boss, settings, address, events, cause):
    settings.MAILERS = {}
    assert cause in post(boss, "recipients", {"address": address, "events": events}).json()["error"]["message"]
    assert not Recipient.objects.exists()


def test_the_admin_sends_a_test_shows_failures_and_sends_them_again(boss, webhook, deploy, connection):
    form = {"address": webhook.url, "events": ["budget.low"], "_test": ""}
    page = boss.post(reverse("admin:runtime_recipient_add"), form).text
    assert Webhook(re.search(r"whsec_[^<]+", page)[0]).verify(*webhook.requests[0])
    webhook.statuses.append(410)
    notify(deploy(), Event.BUDGET_LOW, "Low")
    deliver()
    listing, key = boss.get(reverse("admin:runtime_recipient_changelist")).text, Recipient.objects.get().pk
    assert "1 not delivered" in listing
    assert "t0ken" not in listing
    assert "status 410" in boss.get(reverse("admin:runtime_recipient_change", args=[key])).text
    [failed] = boss.get("/api/v1/notices/?status=failed").json()["results"]
    boss.post(reverse("admin:runtime_recipient_retry", args=[key]))
    deliver()
    assert boss.get(f"/api/v1/notices/{failed['id']}/").json()["status"] == "delivered"
    assert post(boss, f"notices/{failed['id']}/retry").status_code == 409


def test_only_the_workspaces_owners_see_its_recipients(client, member, outsider, tell, webhook):
    key = tell(webhook.url).pk
    paths = [reverse("admin:runtime_recipient_change", args=[key]), f"/api/v1/recipients/{key}/"]
    client.force_login(member)
    assert [client.get(path).status_code for path in [*paths, "/api/v1/notices/"]] == [403] * 3
    outsider.memberships.update(role="owner")
    client.force_login(outsider)
    assert [client.get(path).status_code for path in paths] == [404] * 2
