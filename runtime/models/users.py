from typing import Self

from django.db import models
from django.utils import timezone

from builder.models import Agent, Environment
from runtime.models.conversations import Conversation


class RememberedQuerySet(models.QuerySet["Remembered"]):
    def within(self, workspace_id: int) -> Self:
        return self.filter(agent__workspace_id=workspace_id)


class Remembered(models.Model):
    """A long-term property: what one agent knows of one user across conversations."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    environment = models.CharField(max_length=20, choices=Environment)
    channel = models.CharField(max_length=10, choices=Conversation.Channel)
    user = models.CharField(max_length=200)
    name = models.CharField(max_length=200)
    value = models.JSONField(null=True)

    objects = RememberedQuerySet.as_manager()

    class Meta:
        verbose_name, verbose_name_plural = "memory", "memories"
        constraints = [
            models.UniqueConstraint(fields=["agent", "environment", "channel", "user", "name"], name="one_remembered")
        ]

    def __str__(self) -> str:
        return self.name


class VisitorUsage(models.Model):
    """The tokens that all visitors of a public agent used in one UTC day."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    tokens = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "day"], name="one_visitor_usage")]

    def __str__(self) -> str:
        return f"{self.tokens} tokens on {self.day}"

    @classmethod
    def today(cls, agent_id: int) -> int:
        return sum(cls.objects.filter(agent_id=agent_id, day=timezone.now().date()).values_list("tokens", flat=True))

    @classmethod
    def add(cls, agent_id: int, tokens: int) -> None:
        usage, _ = cls.objects.get_or_create(agent_id=agent_id, day=timezone.now().date())
        cls.objects.filter(pk=usage.pk).update(tokens=models.F("tokens") + tokens)
