"""Sealing everything again with the current key, so that the others can be thrown away.

A sealed value is known by its shape, in any text or JSON column. So a new kind of secret needs no entry here.
"""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any

from django.apps import apps
from django.db import models, transaction
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast

from agentplatform.backups import tables
from builder import crypto, workers
from builder.errors import Conflict
from runtime.turns import leases

SEALED = re.compile(rf"{crypto.PREFIX}[\w-]{{90,}}=*", re.ASCII)
POLL_SECONDS = 0.2


def reseal_everything(report: Callable[[str], None]) -> int:
    """Returns how many rows changed. Each is a transaction, and all keys still read, so it may stop anywhere."""
    if workers.keys_in_use() - {crypto.fingerprint()}:
        raise Conflict(
            "A server still encrypts with another key. Restart every node with this one as AGENTPLATFORM_SECRET_KEY."
        )
    total = 0
    while changed := sum(reseal_column(model, field) for model, field in columns()):
        total += changed
        wait_for_turns(report)
    return total


def wait_for_turns(report: Callable[[str], None]) -> None:
    """A running turn has its conversation's state in memory, and will write the old seals back."""

    def running() -> set[tuple[int, int]]:
        held = leases.unfinished().filter(lease_until__gt=time.time(), lease_until__lt=leases.PARKED)
        return set(held.values_list("pk", "epoch"))

    if left := running():
        report(f"Waiting for the turns that are running to end ({len(left)}).")
    while left := left & running():
        time.sleep(POLL_SECONDS)


def columns() -> Iterator[tuple[type[models.Model], models.Field[Any, Any]]]:
    for model in tables.models_of(apps).values():
        for field in tables.fields_of(model).values():
            if isinstance(field, models.TextField | models.CharField | models.JSONField) and not field.primary_key:
                yield model, field


def reseal_column(model: type[models.Model], field: models.Field[Any, Any]) -> int:
    rows = model._base_manager.annotate(as_text=Cast(field.name, models.TextField())).order_by()
    changed = 0
    for pk in list(rows.filter(as_text__contains=crypto.PREFIX).values_list("pk", flat=True)):
        with transaction.atomic():
            old = rows.select_for_update().filter(pk=pk).values_list("as_text", flat=True).first() or ""
            if (new := SEALED.sub(lambda found: crypto.reseal(found[0]), old)) != old:
                changed += rows.filter(pk=pk).update(**{field.name: RawSQL("%s", [new])})
    return changed
