"""Every worker has a scheduler, and the one that holds a lease in the database acts."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import beat
from django.db import Error

from builder import workers
from runtime.turns.database import free_connection

log = logging.getLogger(__name__)


class Scheduler(beat.Scheduler):
    renew_at = 0.0
    """Until then the lease is surely ours, and costs no write."""

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        with outlasting_the_database():
            if (now := time.time()) >= self.renew_at and workers.lead():
                self.renew_at = now + workers.SWEEP_SECONDS
            if now < self.renew_at:
                super().apply_entry(entry, producer)


def show_life() -> None:
    """Not by way of the broker: chats go on without one, so its outage must not make a node look dead."""
    while True:
        with outlasting_the_database():
            workers.note_alive()
        time.sleep(workers.SWEEP_SECONDS)


@contextmanager
def outlasting_the_database() -> Iterator[None]:
    try:
        yield
    except Error as error:
        log.warning("The scheduler cannot use the database: %s", error)
    finally:
        free_connection()
