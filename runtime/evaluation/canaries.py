"""Comparing a canary with the live version, and rolling it back if it fails clearly more often."""

import math
from dataclasses import dataclass, fields

from django.db import transaction
from django.db.models import Sum

from builder import audit
from builder.caller import Caller
from builder.models import Canary
from runtime.models import Tally
from runtime.notices import Event, notify

LEAST_FAILURES = 5
LEAST_RATIO = 1.5
LEAST_Z = 3.1
"""Chance alone gets there about once in a thousand looks."""


@dataclass
class Side:
    """What one of the two versions did while the canary ran."""

    conversations: int
    turns: int
    failures: int
    thumbs_up: int
    thumbs_down: int
    milliseconds: int
    tokens: int
    cost: float
    unpriced_tokens: int


def sides(canary: Canary) -> tuple[Side, Side]:
    """The live version's, and the canary's."""
    sums = {field.name: Sum(field.name, default=0) for field in fields(Side)}
    rows = Tally.objects.filter(canary=canary.pk)
    live, new = (
        Side(**rows.filter(version_id=each).aggregate(**sums)) for each in (canary.against_id, canary.version_id)
    )
    return live, new


def is_clearly_worse(new: Side, live: Side) -> bool:
    """A one-sided test of two proportions."""
    if new.failures < LEAST_FAILURES or not live.turns:
        return False
    rate, usual = new.failures / new.turns, live.failures / live.turns
    pooled = (new.failures + live.failures) / (new.turns + live.turns)
    spread = math.sqrt(pooled * (1 - pooled) * (1 / new.turns + 1 / live.turns))
    return rate > LEAST_RATIO * usual and rate - usual > LEAST_Z * spread


def watch() -> None:
    for canary in Canary.objects.filter(ended_at=None):
        live, new = sides(canary)
        if is_clearly_worse(new, live):
            counts = f"{new.failures} of its {new.turns} turns failed, against {live.failures} of {live.turns}"
            roll_back(canary, f"Rolled back by itself: {counts}.")


@transaction.atomic
def roll_back(canary: Canary, cause: str) -> None:
    if Canary.objects.filter(pk=canary.pk).end(cause):
        path = f"/admin/builder/canary/{canary.pk}/change/"
        audit.record(Caller.system(canary.workspace_id), "rolled back the canary", canary.version, cause)
        notify(canary.agent, Event.CANARY_ROLLED_BACK, f"{canary.version} was rolled back", cause, path=path)
