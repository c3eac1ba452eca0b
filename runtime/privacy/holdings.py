"""Where an end user's data is. A test fails for a model that could hold some and is not named here."""

from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from runtime import models

IN_CONVERSATION: dict[str, Any] = {
    "feedback": models.Feedback,
    "approvals": models.Approval,
    "side_effects": models.SideEffect,
    "takeovers": models.Takeover,
    "follow_ups": models.FollowUp,
    "notices": models.Notice,
}
"""Exported with their conversation and its turns, under these names, and deleted with it."""
COPIES = [models.Stretch, models.Completion]
"""They repeat what turns hold. So they are deleted with their conversation, and not exported."""
OF_USER: dict[str, tuple[Any, str]] = {
    "memory": (models.Remembered, "agent__workspace"),
    "budget_counters": (models.Spending, "workspace"),
}
"""They have a `channel` and a `user`. Each comes with the path to its workspace."""
FLEETING = [models.RequestCount]
"""The worker deletes these within minutes anyway."""


def has(rows: QuerySet[Any]) -> Q:
    return Q(Exists(rows.filter(conversation=OuterRef("pk"))))


def in_doubt() -> Q:
    """The conversations whose record of a call is all that tells whether something was paid or sent."""
    return has(models.SideEffect.objects.filter(status__in=["started", "unknown"]))


def unfinished() -> Q:
    """Those with a turn that runs, or waits for approval."""
    return Q(turns_finished__lt=F("turns_taken"))


def waiting() -> Q:
    """Those in which something is yet to be done."""
    staff = has(models.Takeover.open()) | has(models.FollowUp.objects.filter(status=models.FollowUp.Status.OPEN))
    return unfinished() | in_doubt() | staff | has(models.Notice.objects.filter(due_at__isnull=False))
