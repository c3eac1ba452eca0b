import os
import signal
import sys
import threading
from argparse import SUPPRESS
from typing import Any

from celery import beat
from django.core.management.base import CommandParser

from agentplatform import scheduler
from agentplatform.celery import app
from agentplatform.management.base import PlatformCommand
from builder import tasks
lazy from runtime.knowledge import indexing

THREADS = 8
"""An agent's tests hold one for as long as its model takes."""


class Command(PlatformCommand):
    is_watched = False
    help = "Run a Celery worker and the scheduler. `serve` starts one by itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--child", action="store_true", help=SUPPRESS)
        parser.add_argument("--indexer", action="store_true", help=SUPPRESS)

    def run(self, **options: Any) -> None:
        if options["child"]:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Turns may still need it; `serve` ends it after them.
            threading.Thread(target=end_with_parent, daemon=True).start()
        if options["indexer"]:
            indexing.run(linger=20)
            return
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load the admin and the API.
        quiet: Any = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        app.WorkController(pool_cls="threads", concurrency=THREADS, ready_callback=begin, **quiet).start()


def begin(consumer: object) -> None:
    threading.Thread(target=scheduler.show_life, name="life", daemon=True).start()
    service = beat.Service(app, scheduler_cls=scheduler.Scheduler)
    threading.Thread(target=service.start, name="scheduler", daemon=True).start()
    tasks.sweep()


def end_with_parent() -> None:
    """The pipe closes however the parent ends. Each stage of a job is a transaction, so nothing is left half done."""
    sys.stdin.read()
    os._exit(0)
