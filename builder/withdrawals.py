"""What was taken away, in a file beside the database, so that restoring an earlier backup does not bring it back.

A line is a time and a keyed hash: of an erased end user, or of a right that a key or a person has lost. So the file
names nobody, and can grant nothing.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import signals

from builder import digests
from builder.caller import ROLES
from builder.models import ApiKey, Invitation, Membership

FILE = "withdrawals.log"
HOLDERS: list[Any] = [ApiKey, Invitation, Membership, User]
Change = dict[str, Any] | None
"""The fields to set in order to withdraw a right, or None to delete its row."""


def own_file() -> Path:
    return settings.HOME / FILE


def append(lines: Iterable[str]) -> None:
    with own_file().open("a") as file:
        file.writelines(f"{line}\n" for line in lines)


def note(marks: Iterable[str]) -> None:
    transaction.on_commit(lambda: append(f"{time.time()} {mark}" for mark in marks), robust=True)


def since(moment: datetime, lines: Iterable[str]) -> set[str]:
    marks = set()
    for line in lines:
        with suppress(ValueError):  # A crash can cut a line short.
            noted, mark = line.split()
            if float(noted) >= moment.timestamp():
                marks.add(mark)
    return marks


def rights_of(row: Any) -> dict[str, Change]:
    """By their marks, the greatest first."""
    rights: dict[str, Change]
    if isinstance(row, User):
        held = [flag for flag in ("is_superuser", "is_active") if getattr(row, flag)]
        rights = {flag: {flag: False} for flag in held}
        if row.has_usable_password():
            rights[row.password] = {"password": make_password(None)}
    else:
        ladder = ROLES[: ROLES.index(row.role) + 1]
        rights = {higher: {"role": lower} for higher, lower in pairwise(reversed(ladder))} | {"any": None}
    holder = getattr(row, "digest", f"{row._meta.model_name} {row.pk}")
    return {digests.of("withdrawal", f"{holder} {right}")[:20]: change for right, change in rights.items()}


def repeat(marks: set[str]) -> list[str]:
    """Withdraw the rights that have these marks. Returns whose they were."""
    holders = []
    for row in (row for model in HOLDERS for row in model.objects.all()):
        same = type(row).objects.filter(pk=row.pk)
        if changes := [change for mark, change in rights_of(row).items() if mark in marks]:
            holders.append(f"{row._meta.verbose_name} {row}")
        for change in changes:
            same.update(**change) if change else same.delete()
    return holders


def saving(sender: Any, instance: Any, update_fields: frozenset[str] | None, **_: Any) -> None:
    """Signing in saves the time, and may save a stronger hash of the same password."""
    is_sign_in = update_fields and update_fields <= {"last_login", "password"}
    stored = instance.pk and not is_sign_in and sender.objects.filter(pk=instance.pk).first()
    if stored and (lost := rights_of(stored).keys() - rights_of(instance).keys()):
        note(lost)


def deleting(sender: Any, instance: Any, origin: Any, **_: Any) -> None:
    """What went with a deleted agent or workspace comes back with it."""
    if origin is instance or getattr(origin, "model", None) is sender:
        note(rights_of(instance))


def connect() -> None:
    for model in HOLDERS:
        signals.pre_save.connect(saving, model)
        signals.pre_delete.connect(deleting, model)
