"""Whether a Celery worker is there, and waking it."""

import logging
import time

from celery import current_app
from kombu.exceptions import OperationalError

from builder.models import Setting

log = logging.getLogger(__name__)
SWEEP_SECONDS = 5
SEEN = "worker_seen"


def note_alive() -> None:
    Setting.write(SEEN, str(time.time()))


def note_gone() -> None:
    Setting.write(SEEN, "")


def is_alive() -> bool:
    return time.time() - float(Setting.read(SEEN) or 0) < 6 * SWEEP_SECONDS


def wake(job_id: int) -> bool:
    """Ask a worker to run the job's next stage. Returns False if none can be asked."""
    return send("builder.tasks.run_stage", job_id)


def send(task: str, *arguments: int) -> bool:
    if not is_alive():
        return False
    try:
        current_app.send_task(task, list(arguments), retry=False)
    except OperationalError as error:
        log.warning("The broker cannot be reached: %s", error)
        return False
    return True
