"""What agents asked leave to do, and what they did."""

import secrets
from typing import Any

import msgspec
from django.db import models
from django.utils import timezone

from builder.fields import JsonText
from builder.models import TRIAL
from builder.models.workspaces import Scoped
from runtime.models.conversations import Conversation


def new_id() -> str:
    return secrets.token_hex(16)


class Action(Scoped):
    """One tool call. `key` is its place in the turn."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="%(class)ss", db_index=False)
    turn_number = models.PositiveIntegerField()
    key = models.CharField(max_length=50)
    tool = models.CharField(max_length=200)
    arguments = JsonText()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.tool

    def is_call(self, tool: str, arguments: dict[str, Any]) -> bool:
        return (self.tool, self.arguments) == (tool, msgspec.json.decode(msgspec.json.encode(arguments)))


class Approval(Action):
    class Kind(models.TextChoices):
        USER = "user"
        STAFF = "staff"

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"
        EXPIRED = "expired"
        WITHDRAWN = "withdrawn"

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    labels = JsonText(help_text="For each argument, its name in words.")
    kind = models.CharField("decided by", max_length=10, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    expires_at = models.DateTimeField("expires")
    decided_by = models.CharField(max_length=250, blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["expires_at"], condition=models.Q(status="pending"), name="pending_approvals")]
        constraints = [models.UniqueConstraint(fields=["conversation", "turn_number", "key"], name="one_approval")]

    @classmethod
    def for_staff(cls, workspace_id: int) -> models.QuerySet[Approval]:
        """Those that staff can decide at this moment."""
        return cls.asked_of_staff(workspace_id).filter(status=cls.Status.PENDING, expires_at__gt=timezone.now())

    @classmethod
    def asked_of_staff(cls, workspace_id: int) -> models.QuerySet[Approval]:
        """In the playground nothing is really done, and its builder decides in the chat."""
        return cls.objects.within(workspace_id).filter(kind=cls.Kind.STAFF).exclude(conversation__environment=TRIAL)


class SideEffect(Action):
    """Written before the call is made, so that a crash can never hide one."""

    class Status(models.TextChoices):
        STARTED = "started"
        DONE = "done"
        FAILED = "failed"
        UNKNOWN = "unknown"

    status = models.CharField(max_length=10, choices=Status, default=Status.STARTED)
    idempotency_key = models.CharField(max_length=120)
    result = models.TextField(blank=True)
    checked_by = models.CharField(max_length=250, blank=True, help_text="Who found out an unknown outcome.")
    checked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["workspace"], condition=models.Q(status="unknown"), name="unknown_outcomes")]
        constraints = [models.UniqueConstraint(fields=["conversation", "turn_number", "key"], name="one_side_effect")]

    @classmethod
    def unknown(cls, workspace_id: int) -> models.QuerySet[SideEffect]:
        return cls.objects.within(workspace_id).filter(status=cls.Status.UNKNOWN)
