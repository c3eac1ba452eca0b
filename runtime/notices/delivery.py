"""Delivering stored notices, at least once each."""

import logging
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from builder import limits
from builder.errors import Crash, PlatformError
from runtime.models import Notice
lazy from runtime.notices import sending

log = logging.getLogger(__name__)
RETRY_AFTER_SECONDS = (5, 30, 120, 600, 1_800, 3_600, 3 * 3_600, 6 * 3_600, 12 * 3_600)
LEASE = timedelta(seconds=4 * limits.NOTICE_SECONDS)
"""If the worker dies during an attempt, the next is made after this time."""


def due() -> QuerySet[Notice]:
    return Notice.objects.filter(due_at__lte=timezone.now()).order_by("due_at")


def deliver_to(recipient_id: int) -> None:
    """Attempt each notice that is due, one after the other. Any number of workers may do this at once."""
    while notice := due().filter(recipient_id=recipient_id).select_related("recipient").first():
        notice.attempts += 1
        if due().filter(pk=notice.pk).update(due_at=timezone.now() + LEASE, attempts=notice.attempts):
            attempt(notice)


def forget_old() -> None:
    Notice.objects.filter(due_at=None, created_at__lt=timezone.now() - timedelta(days=limits.NOTICE_DAYS)).delete()


def attempt(notice: Notice) -> None:
    try:
        sending.send(notice)
    except PlatformError as error:
        log.warning("A notice to %s was not delivered: %s", notice.recipient, error.message)
        note_failure(notice, error.message, for_good=isinstance(error, sending.Unwanted))
    except Exception:
        log.exception("Sending notice %s crashed", notice.pk)
        note_failure(notice, Crash.message)
    else:
        Notice.objects.filter(pk=notice.pk).update(status=Notice.Status.DELIVERED, due_at=None, error="")


def note_failure(notice: Notice, cause: str, *, for_good: bool = False) -> None:
    stored = Notice.objects.filter(pk=notice.pk, status=Notice.Status.WAITING)
    if for_good or notice.attempts > len(RETRY_AFTER_SECONDS):
        stored.update(error=cause, due_at=None, status=Notice.Status.FAILED)
    else:
        stored.update(error=cause, due_at=timezone.now() + timedelta(seconds=RETRY_AFTER_SECONDS[notice.attempts - 1]))
