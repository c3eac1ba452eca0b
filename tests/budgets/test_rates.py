import pytest
from django.db.models import F

from builder import limits
from builder.models import ApiKey
from runtime.models import RequestCount


def test_a_key_is_held_to_its_own_rate_for_a_minute(workspace, api, deploy, client_at):
    deploy()
    slow = client_at(ApiKey(workspace=workspace, requests_per_minute=2).issue())
    answers = [slow.post("/agents/support/conversations/") for _ in range(3)]
    assert [each.status_code for each in answers] == [201, 201, 429] and answers[2].headers["Retry-After"]
    assert "the limit for one key is 2 a minute" in answers[2].text
    api.start("support")
    RequestCount.objects.update(slot=F("slot") - 66)
    slow.start("support")


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [("203.0.113.1", "198.51.100.9, 203.0.113.1", "203.0.113.2"), ("2001:db8::1", "2001:db8::2", "2001:db8:1::1")],
)
def test_behind_a_proxy_each_visitors_own_address_is_counted(deploy, client_at, monkeypatch, first, same, other):
    monkeypatch.setattr(limits, "ADDRESS_REQUESTS_PER_MINUTE", 1)
    deploy(access="public")
    path = "/agents/support/conversations/"
    answers = [client_at().post(path, headers={"X-Forwarded-For": each}) for each in (first, same, other)]
    assert [each.status_code for each in answers] == [201, 429, 201]
    assert "the limit for one address is 1 a minute" in answers[1].text


def test_a_visitor_is_told_their_limit(deploy, client_at, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_REQUESTS_PER_MINUTE", 1)
    deploy(access="public")
    visitor = client_at()
    answers = [visitor.post("/agents/support/conversations/") for _ in range(3)]
    assert "the limit for one visitor is 1 a minute" in answers[-1].text
