from django.db import models
from django.utils import timezone

from builder.models import Agent


class Remembered(models.Model):
    """A long-term property: what one agent knows of one user across conversations."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    environment = models.CharField(max_length=20)
    channel = models.CharField(max_length=10)
    user = models.CharField(max_length=200)
    name = models.CharField(max_length=200)
    value = models.JSONField(null=True)

    class Meta:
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
