"""What agents did over a period, added up from the tallies."""

from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet, Sum
from django.utils import timezone
from rest_framework import serializers

from builder.models import TRIAL, Agent, Environment
from runtime.console.queries import Query
from runtime.models import Tally
from runtime.models.usage import SECONDS

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


class Period(NamedTuple):
    label: str
    step: timedelta
    steps: int

    def starts(self) -> list[datetime]:
        """Of each step. The last is the one under way."""
        last = timezone.now().replace(minute=0, second=0, microsecond=0)
        last = last if self.step == HOUR else last.replace(hour=0)
        return [last - self.step * back for back in reversed(range(self.steps))]


PERIODS = {
    "24h": Period("24 hours", HOUR, 24),
    "7d": Period("7 days", DAY, 7),
    "30d": Period("30 days", DAY, 30),
    "90d": Period("90 days", DAY, 90),
}


class Scope(Query):
    period = serializers.ChoiceField(list(PERIODS), default="7d")
    agent = serializers.SlugField(required=False)
    environment = serializers.ChoiceField(Environment.values, required=False)


@dataclass
class Sums:
    conversations: int = 0
    turns: int = 0
    failures: int = 0
    tokens: int = 0
    unpriced_tokens: int = 0
    cost: float = 0
    milliseconds: int = 0
    thumbs_up: int = 0
    thumbs_down: int = 0
    within: dict[int, int] = field(default_factory=lambda: dict.fromkeys(SECONDS, 0))
    """By seconds: the turns that took no longer."""

    def add(self, row: dict[str, Any]) -> Sums:
        """`row` is one of `summed`."""
        for name in COUNTED:
            setattr(self, name, getattr(self, name) + row[f"{name}__sum"])
        for seconds in SECONDS:
            self.within[seconds] += row[f"within_{seconds}s__sum"]
        return self

    @property
    def known_cost(self) -> float | None:
        """None if there were tokens, but no price for any of them."""
        return None if 0 < self.tokens <= self.unpriced_tokens else round(self.cost, 10)

    @property
    def mean_ms(self) -> int | None:
        return round(self.milliseconds / self.turns) if self.turns else None

    @property
    def p95_within_seconds(self) -> int | None:
        return next((bound for bound, turns in self.within.items() if turns and turns >= 0.95 * self.turns), None)


COUNTED = [each.name for each in fields(Sums) if each.name != "within"]


def counted() -> QuerySet[Tally]:
    """Without the playground, tests and the wizard."""
    return Tally.objects.filter(agent__shipped=False).exclude(environment=TRIAL)


def summed(tallies: QuerySet[Tally], *by: str) -> list[dict[str, Any]]:
    names = [*COUNTED, *(f"within_{seconds}s" for seconds in SECONDS)]
    return list(tallies.values(*by).annotate(*(Sum(name) for name in names)).order_by())


class Figures:
    def __init__(self, workspace_id: int, query: Any) -> None:
        """Raises `PlatformError` for a query that `Scope` refuses, or an unknown agent."""
        self.wanted = Scope(query).wanted
        self.period = PERIODS[self.wanted["period"]]
        self.series = {start: Sums() for start in self.period.starts()}
        first = min(self.series)
        tallies = counted().filter(
            workspace_id=workspace_id, hour__gte=first, hour__lt=max(self.series) + self.period.step
        )
        self.agent = None
        if slug := self.wanted.get("agent"):
            self.agent = Agent.named(workspace_id, slug)
            tallies = tallies.filter(agent=self.agent)
        if "environment" in self.wanted:
            tallies = tallies.filter(environment=self.wanted["environment"])
        self.total = Sums()
        for row in summed(tallies, "hour"):
            self.series[row["hour"] - (row["hour"] - first) % self.period.step].add(row)
            self.total.add(row)
        by_agent = sorted(summed(tallies, "agent__slug", "agent__name"), key=lambda row: -row["turns__sum"])
        self.agents = [(row["agent__slug"], row["agent__name"], Sums().add(row)) for row in by_agent]
