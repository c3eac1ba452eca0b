"""What an entry says of a change. It names fields, and gives values only for choices and switches."""

from collections.abc import Collection, Iterator
from typing import Any

from django.db import models
from django.utils.text import capfirst

from builder import crypto
from builder.models import Agent, Package, Step

SIDE_EFFECTS_OF_SAVING = {"updated_at", "last_login"}


def changed_fields(before: models.Model, after: models.Model, only: Collection[str] | None) -> list[str]:
    skipped = SIDE_EFFECTS_OF_SAVING | after.get_deferred_fields()
    fields = [each for each in after._meta.concrete_fields if each.attname not in skipped]
    return [
        capfirst(change.replace("_", " "))
        for field in fields
        if only is None or field.name in only or field.attname in only
        for change in changes(field, getattr(before, field.attname), getattr(after, field.attname))
    ]


def changes(field: models.Field[Any, Any], old: Any, new: Any) -> Iterator[str]:
    if old == new:
        return
    if field.name.startswith("sealed_"):  # The same secret is sealed differently each time.
        if crypto.unseal(old) != crypto.unseal(new):
            yield field.name.removeprefix("sealed_")
    elif field.name == "config":
        yield from sorted(key for key in old | new if old.get(key) != new.get(key))
    elif isinstance(field, models.BooleanField):
        yield f"{field.verbose_name}: {'on' if new else 'off'}"
    else:
        yield f"{field.verbose_name}: {old} → {new}" if field.choices else str(field.verbose_name)


def owning_agent(row: models.Model) -> Agent | None:
    """People look for a change to a step or a package under its agent."""
    package = row.package if isinstance(row, Step) else row
    return package.agent if isinstance(package, Package) else None
