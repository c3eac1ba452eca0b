from datetime import timedelta

import pytest
from django.utils import timezone

from builder.errors import Invalid
from builder.models import TRIAL, AuditEntry, Version
from runtime.evaluation import playground
from runtime.models import Conversation, FollowUp, Remembered, SideEffect, Spending, Takeover, Tally
from runtime.privacy import retention


def idle(chat, days, **fields):
    Conversation.objects.filter(pk=chat.id).update(
        updated_at=timezone.now() - timedelta(days=days, minutes=1), **fields
    )
    return chat.id


def left():
    assert retention.sweep(60)
    return set(Conversation.objects.values_list("pk", flat=True))


def test_idle_conversations_go_and_memory_with_a_users_last(talk, agent, deploy, monkeypatch):
    monkeypatch.setattr(retention, "CONVERSATIONS_AT_ONCE", 1)
    deploy(retention_days=7), deploy("Other")
    idle(talk("a", user="ann"), 7), idle(talk("b", user="bob"), 8)
    kept = {idle(talk("c", user="bob"), 6), idle(talk("d", slug="other"), 900)}
    for user in ("ann", "bob"):
        Remembered.objects.create(agent=agent, environment="production", channel="key", user=user, name="a", value=1)
    assert not retention.sweep(0) and Conversation.objects.count() == 3
    assert left() == kept
    assert Remembered.objects.get().user == "bob"
    assert sum(Tally.objects.values_list("turns", flat=True)) == 4
    assert AuditEntry.objects.filter(action="deleted old conversations of").count() == 1


def test_only_what_is_or_was_live_there_decides(talk, agent, deploy):
    old = idle(talk("a"), 10)
    deploy(retention_days=1, environment="test")
    assert left() == {old}
    deploy(retention_days=30)
    older = idle(talk("b"), 31)
    agent.archive()
    assert older not in left() and left() == {old}


def test_what_waits_or_is_in_doubt_is_kept_and_shown(talk, deploy, workspace, api, builder):
    deploy(retention_days=1)
    doubt, follow_up, takeover = (idle(talk("a"), 5) for _ in range(3))
    paused = idle(talk("b"), 5, turns_taken=3)
    place = {"workspace": workspace, "turn_number": 1}
    SideEffect.objects.create(**place, conversation_id=doubt, arguments={}, status="unknown")
    FollowUp.objects.create(**place, conversation_id=follow_up)
    Takeover.objects.create(**place, conversation_id=takeover, expires_at=timezone.now())
    assert left() == {doubt, follow_up, takeover, paused}
    assert api.get("/retention/").json() == [{"agent": "support", "environment": "production", "days": 1, "held": 4}]
    assert "4 overdue" in builder.get("/admin/privacy/").text
    SideEffect.objects.update(status="done"), FollowUp.objects.update(status="done")
    assert left() == {takeover, paused}


def test_trials_and_users_old_budget_counters_go_without_any_setting(talk):
    idle(talk("a", user="ann"), 30, environment=TRIAL)
    recent = idle(talk("b"), 29, environment=TRIAL)
    Spending.objects.update(day=timezone.now() - timedelta(days=41))
    assert left() == {recent}
    assert set(Spending.objects.values_list("user", flat=True)) == {""}


def test_the_playgrounds_old_drafts_are_emptied_unless_they_are_served_or_have_turns(talk, agent, operator):
    for description in ("unused", "talked to", "served"):
        agent.config["description"] = description
        playground.serve_draft(operator, agent)
        if description == "talked to":
            talk(environment=TRIAL)
    Version.with_trials.update(created_at=timezone.now() - timedelta(days=31))
    left()
    kept = [each.data.get("description") for each in agent.versions(manager="with_trials").order_by("pk")]
    assert kept == ["", None, "talked to", "served"]


@pytest.mark.parametrize("days", [0, -1, "soon", True])
def test_a_retention_that_is_no_number_of_days_is_refused(deploy, connection, days):
    with pytest.raises(Invalid, match="retention_days"):
        deploy(retention_days=days)
