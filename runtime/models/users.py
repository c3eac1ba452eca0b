from typing import Self

from django.db import models

from builder.fields import JsonText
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
    value = JsonText(null=True)

    objects = RememberedQuerySet.as_manager()

    class Meta:
        verbose_name, verbose_name_plural = "memory", "memories"
        constraints = [
            models.UniqueConstraint(fields=["agent", "environment", "channel", "user", "name"], name="one_remembered")
        ]

    def __str__(self) -> str:
        return self.name
