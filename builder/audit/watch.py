"""Recording changes without being told of them, so that a new page, endpoint or command is covered from the start.

A row that is saved or deleted gets an entry in the same transaction. A change that passes Django's signals by, such
as `update()`, gets one at the end if nothing else was recorded.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.models import Model, signals

from builder import limits
from builder.audit import entries
from builder.audit.differences import changed_fields, owning_agent
from builder.caller import Caller
from builder.models import AuditEntry, Deployment

# Bookkeeping, which follows from a change that has an entry of its own.
UNWATCHED = {"AuditEntry", "Canary", "Job", "Notice", "Spending", "Tally", "Version"}
NOT_IN_A_WORKSPACE = {"User", "Workspace"}
WRITE = re.compile(r'\s*(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)')
Key = tuple[str, Any, str]


@dataclass
class Watch:
    who: Callable[[], Caller | None]
    """A request's caller is known only once its view runs."""
    written: dict[Key, AuditEntry | None] = field(default_factory=dict)
    """None for what `record` was told of."""
    left_out: int = 0
    tables: set[str] = field(default_factory=set)
    signalled: set[str] = field(default_factory=set)

    def note(self, action: str, row: Model, detail: str = "") -> None:
        if not (caller := self.who()) or (action == "changed" and key_of(row, "added") in self.written):
            return
        if (key := key_of(row, action)) in self.written and merged(self.written[key], detail):
            return
        if len(self.written) >= limits.AUDIT_ENTRIES_AT_ONCE:
            self.left_out += 1
            return
        if type(row).__name__ in NOT_IN_A_WORKSPACE:
            caller = replace(caller, workspace_id=0)
        self.written[key] = entries.write(caller, action, row, detail)

    def see_sql(self, execute: Any, sql: str, parameters: Any, many: bool, context: Any) -> Any:
        result = execute(sql, parameters, many, context)
        if (write := WRITE.match(sql)) and context["cursor"].rowcount:
            self.tables.add(write[1])
        return result

    def finish(self, subject: str, how: str) -> None:
        """Call it after success. `subject` is what the request or the command named, if anything."""
        unseen = {str(model._meta.verbose_name) for model in watched() if self.missed(model)}
        if self.left_out and (caller := self.who()):
            entries.write(caller, "changed", f"{self.left_out:,} more rows", how)
        elif unseen and not self.written and (caller := self.who()):
            entries.write(caller, "changed", f"{', '.join(sorted(unseen))} {subject}".strip(), how)

    def missed(self, model: type[Model]) -> bool:
        return not model._meta.proxy and model._meta.db_table in self.tables - self.signalled


CURRENT: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(who: Caller | Callable[[], Caller | None] | None) -> Iterator[Watch]:
    """Record what changes inside as this caller's doing. With None, record nothing."""
    watch, outer = Watch(who if callable(who) else lambda: who), CURRENT.get()
    with CURRENT.set(watch), connection.execute_wrapper(watch.see_sql):
        yield watch
    if outer:
        outer.written |= watch.written
        outer.signalled |= watch.tables


def key_of(subject: Model | str, action: str) -> Key:
    return (subject._meta.db_table, subject.pk, action) if isinstance(subject, Model) else ("", subject, action)


def merged(entry: AuditEntry | None, detail: str) -> bool:
    """One entry tells all that happened to a row. False if it is gone, with a transaction that was rolled back."""
    if not entry:
        return True
    if detail not in entry.detail:
        entry.detail = entries.fitted("detail", f"{entry.detail}; {detail}".removeprefix("; "))
    return bool(AuditEntry.objects.filter(pk=entry.pk, created_at=entry.created_at).update(detail=entry.detail))


@cache
def watched() -> list[type[Model]]:
    return [
        model
        for model in apps.get_models()
        if model.__name__ in NOT_IN_A_WORKSPACE
        or (hasattr(model._default_manager, "within") and model.__name__ not in UNWATCHED)
    ]


def report(watch: Watch, action: str, row: Model, detail: str = "") -> None:
    if getattr(row, "staged_by_id", None) or getattr(row, "shipped", False):
        return
    if isinstance(row, Deployment):  # Deploys and rollbacks are recorded where they happen.
        if action == "deleted":
            watch.note("undeployed", row.agent, f"From {row.environment}")
    elif agent := owning_agent(row):
        watch.note("changed", agent, f"{action.title()} {row._meta.verbose_name}{detail and f' ({detail})'}")
    else:
        watch.note(action, row, detail)


def before_saving(sender: type[Model], instance: Model, **_: Any) -> None:
    if (watch := CURRENT.get()) and watch.who() and instance.pk:
        vars(instance)["_before"] = sender._base_manager.filter(pk=instance.pk).first()


def saved(instance: Model, update_fields: frozenset[str] | None, **_: Any) -> None:
    if not (watch := CURRENT.get()) or not watch.who():
        return
    watch.signalled.add(instance._meta.db_table)
    if not (before := vars(instance).pop("_before", None)) or getattr(before, "staged_by_id", None):
        report(watch, "added", instance, f"Role: {role}" if (role := vars(instance).get("role")) else "")
    elif changes := changed_fields(before, instance, update_fields):
        report(watch, "changed", instance, ", ".join(changes))


def deleting(instance: Model, origin: Any, **_: Any) -> None:
    """What goes with a deleted row gets no entry."""
    if (watch := CURRENT.get()) and watch.who():
        watch.signalled.add(instance._meta.db_table)
        if origin is instance or getattr(origin, "model", None) is type(instance):
            report(watch, "deleted", instance)


def told(action: str, subject: Model | str, **_: Any) -> None:
    if watch := CURRENT.get():
        watch.written[key_of(subject, action)] = None


def connect() -> None:
    entries.recorded.connect(told)
    for model in watched():
        signals.pre_save.connect(before_saving, model)
        signals.post_save.connect(saved, model)
        signals.pre_delete.connect(deleting, model)
