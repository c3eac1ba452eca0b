"""One indexer at a time works on a row. If it dies, its lease lapses and another goes on."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection, models
from django.db.models import F
from django.utils import timezone

from runtime.knowledge.models import Job

LEASE = timedelta(seconds=20)


class Lost(Exception):
    """The row was replaced, deleted or taken over."""


def free() -> dict[str, Any]:
    """The fields that take a row from its holder."""
    return {"holder": "", "held_until": timezone.now(), "interruptions": 0}


def held(job: Job) -> models.QuerySet[Any]:
    return type(job)._default_manager.filter(pk=job.pk, holder=job.holder)


def write(job: Job, **fields: Any) -> None:
    """Raises `Lost`. As the first statement of a transaction, it makes all of that depend on the lease."""
    if not held(job).update(**{"held_until": timezone.now() + LEASE} | fields):
        raise Lost
    vars(job).update(fields)


def claim(job: Job) -> bool:
    """Whether the row, which must be as it was read, is ours."""
    mine = {"holder": uuid.uuid4().hex, "held_until": timezone.now() + LEASE}
    interruptions = F("interruptions") + (1 if job.holder else 0)
    if not held(job).filter(held_until=job.held_until).update(interruptions=interruptions, **mine):
        return False
    job.interruptions += bool(job.holder)
    vars(job).update(mine)
    return True


@contextmanager
def keeping(job: Job) -> Iterator[None]:
    """Renew a claimed lease, and give it up at the end."""
    done, row = threading.Event(), held(job)

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            with suppress(DatabaseError):
                row.update(held_until=timezone.now() + LEASE)
            connection.close()

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        row.update(**free())
