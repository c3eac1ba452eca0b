"""Conversations that a person answers, now or later."""

from django.db import models

from builder.models.workspaces import Scoped
from runtime.models.conversations import Conversation


class Takeover(Scoped):
    """While one is open, the conversation's `takeover` repeats its status, and the agent is silent."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        ACTIVE = "active"
        ENDED = "ended"
        UNANSWERED = "unanswered"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="takeovers")
    turn_number = models.PositiveIntegerField(help_text="The turn with which it began.")
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    reason = models.TextField(blank=True)
    taken_by = models.CharField(max_length=250, blank=True)
    expires_at = models.DateTimeField("expires", null=True, help_text="Null once it has ended.")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["expires_at"], condition=models.Q(expires_at__isnull=False), name="open_takeovers")
        ]

    def __str__(self) -> str:
        return f"Takeover {self.pk}"

    @classmethod
    def open(cls) -> models.QuerySet[Takeover]:
        return cls.objects.filter(expires_at__isnull=False).order_by()

    @classmethod
    def waiting(cls, workspace_id: int) -> models.QuerySet[Takeover]:
        return cls.open().filter(workspace_id=workspace_id, status=cls.Status.WAITING)


class FollowUp(Scoped):
    """A user whom staff should get back to. A conversation has at most one that is open."""

    class Status(models.TextChoices):
        OPEN = "open"
        DONE = "done"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="follow_ups")
    turn_number = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    name = models.TextField(blank=True)
    contact = models.TextField(blank=True, help_text="An email address or a phone number, as the user gave it.")
    summary = models.TextField(blank=True)
    note = models.TextField(blank=True, help_text="What staff did about it.")
    closed_by = models.CharField(max_length=250, blank=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "follow-up"
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["conversation"], condition=models.Q(status="open"), name="one_follow_up")
        ]

    def __str__(self) -> str:
        return f"Follow-up {self.pk}"

    @classmethod
    def waiting(cls, workspace_id: int) -> models.QuerySet[FollowUp]:
        return cls.objects.within(workspace_id).filter(status=cls.Status.OPEN)
