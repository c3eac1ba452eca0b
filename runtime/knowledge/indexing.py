"""Finds the next piece of work and does it. Any number of processes may: the indexer, and commands that wait."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import OperationalError, models, transaction
from django.utils import timezone

from builder.errors import Crash, PlatformError
from runtime.knowledge import documents, leases, sources, stages
from runtime.knowledge.models import NO_MODEL, Document, Edition, KnowledgeBase, Source
from runtime.knowledge.tasks import due

log = logging.getLogger(__name__)
POLL_SECONDS = 0.2
MOST_INTERRUPTIONS = 3


def run(linger: float) -> None:
    """Work until there has been nothing to do for `linger` seconds. Bases take turns."""
    last, worked = 0, time.monotonic()
    while time.monotonic() - worked < linger:
        served = step(KnowledgeBase.objects.filter(pk__gt=last)) or step(KnowledgeBase.objects.all())
        if clear_rubbish() or served:
            last, worked = served or last, time.monotonic()
        else:
            time.sleep(POLL_SECONDS)


def finish(base: KnowledgeBase, report: Callable[[], None] = lambda: None) -> None:
    """Work on one base here, until nothing of it is left to do."""
    while any(rows.exists() for rows in due(base.row)):
        if not step(base.row):
            time.sleep(POLL_SECONDS)
        report()
    while clear_rubbish():
        pass


def step(bases: models.QuerySet[KnowledgeBase]) -> int | None:
    """Do one piece of work for the first base that has any. Returns that base's id."""
    behind, listings, busy = due(bases)
    for base in behind:
        catch_up(base)
    jobs: list[Any] = [
        rows.filter(held_until__lte=timezone.now()).order_by("base_id", "held_until").first()
        for rows in (listings, busy)
    ]
    if not (job := min(filter(None, jobs), key=lambda job: job.base_id, default=None)):
        return None
    if leases.claim(job):
        with leases.keeping(job), suppress(leases.Lost):
            attempt(job)
    return int(job.base_id)


def attempt(job: Source | Document) -> None:
    try:
        if job.interruptions >= MOST_INTERRUPTIONS:
            raise PlatformError(f"Indexing was interrupted {MOST_INTERRUPTIONS} times. Add it again to try once more.")
        return sources.go_through(job) if isinstance(job, Source) else stages.advance(job)
    except OperationalError, leases.Lost:
        raise  # The database is away or busy. The sweep will try again.
    except PlatformError as error:
        cause = error.message
    except Exception:
        leases.write(job)  # No surprise if the row is gone.
        log.exception("Indexing %s crashed", job)
        cause = Crash.message
    return sources.settle(job, error=cause) if isinstance(job, Source) else stages.fail(job, cause)


@transaction.atomic
def catch_up(base: KnowledgeBase) -> None:
    """Queue the documents that lack vectors, after a change of model or a failure."""
    if base.row.filter(catch_up_at=base.catch_up_at).update(catch_up_at=None, notice="") and base.model != NO_MODEL:
        behind = base.documents.filter(passage_count__gt=0, epoch__lt=base.epoch).exclude(status__in=Document.BUSY)
        behind.update(status=Document.Status.EMBEDDING, progress=0, **leases.free())


def clear_rubbish() -> bool:
    """Returns whether there was any."""
    if not (edition := documents.rubbish().first()):
        return False
    documents.clear_file(edition)
    if not documents.clear_some(edition):
        Edition.objects.filter(pk=edition.pk).delete()
    return True
