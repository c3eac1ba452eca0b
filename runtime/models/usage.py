"""Running totals, written with each turn, so that nothing has to add up turns.

On PostgreSQL each process counts in rows of its own, marked `writer`, and so never waits for another. Always sum.
"""

from django.db import models

from builder.models import Agent, Version, Workspace

SECONDS = (1, 2, 5, 10, 20, 60)
"""The bounds of `Tally`'s histogram."""


def counter() -> models.BigIntegerField[int, int]:
    return models.BigIntegerField(db_default=0)


class Tally(models.Model):
    """What one version did in one hour. Opening turns are not counted."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="+", db_index=False)
    environment = models.CharField(max_length=20)
    hour = models.DateTimeField()
    canary = models.BigIntegerField(default=0, help_text="The id of the canary that ran at the time, on either side.")
    writer = models.IntegerField(default=0)

    conversations = counter()
    """Counted at their first message."""
    turns = counter()
    failures = counter()
    tokens = counter()
    cost = models.FloatField(db_default=0, help_text="In US dollars, of the calls whose price is known.")
    unpriced_tokens = counter()
    milliseconds = counter()
    within_1s = counter()
    within_2s = counter()
    within_5s = counter()
    within_10s = counter()
    within_20s = counter()
    within_60s = counter()
    thumbs_up = counter()
    thumbs_down = counter()

    class Meta:
        indexes = [models.Index(fields=["workspace", "hour"]), models.Index(fields=["agent", "hour"])]
        constraints = [
            models.UniqueConstraint(fields=["version", "environment", "hour", "canary", "writer"], name="one_tally")
        ]

    def __str__(self) -> str:
        return f"{self.turns} turns at {self.hour}"


class Spending(models.Model):
    """What counts against budgets on one UTC day. An agent of 0, an empty channel and an empty user each mean all."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    agent = models.BigIntegerField(help_text="Its id. What it spent stays spent when it is deleted.")
    channel = models.CharField(max_length=10)
    user = models.CharField(max_length=200)
    day = models.DateField()
    writer = models.IntegerField(default=0)
    tokens = counter()
    dollars = models.FloatField(db_default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "channel", "user", "agent", "day", "writer"], name="one_spending"
            )
        ]

    def __str__(self) -> str:
        return f"{self.tokens} tokens on {self.day}"


class RequestCount(models.Model):
    """For rate limits: somebody's requests in a few seconds. The worker deletes it after some minutes."""

    who = models.CharField(max_length=250)
    slot = models.BigIntegerField(help_text="When those seconds began, in Unix time.")
    writer = models.IntegerField(default=0)
    requests = counter()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["who", "slot", "writer"], name="one_request_count")]

    def __str__(self) -> str:
        return self.who
