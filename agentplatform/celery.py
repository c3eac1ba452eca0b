import logging

from celery import Celery

from builder.workers import SWEEP_SECONDS

log = logging.getLogger(__name__)
SWEEPS = [
    "builder.tasks.sweep",
    "runtime.notices.tasks.deliver",
    "runtime.knowledge.tasks.index",
    "runtime.tasks.watch_canaries",
    "runtime.console.tasks.index",  # Last, since it alone takes a while.
]

app = Celery(
    "agentplatform",
    include=[
        "builder.tasks",
        "runtime.console.tasks",
        "runtime.knowledge.tasks",
        "runtime.notices.tasks",
        "runtime.tasks",
        "runtime.privacy.tasks",
    ],
)
app.set_default()
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_schedule = {
    "sweeps": {"task": "agentplatform.celery.sweep_all", "schedule": SWEEP_SECONDS},
    "retention": {"task": "runtime.privacy.tasks.sweep", "schedule": 300},
    "counts": {"task": "runtime.tasks.forget_counts", "schedule": 600},
    "old notices": {"task": "runtime.notices.tasks.forget_old", "schedule": 3_600},
}


@app.task
def sweep_all() -> None:
    """They share a message, which costs more than one that finds nothing to do."""
    for name in SWEEPS:
        try:
            app.tasks[name]()
        except Exception:
            log.exception("The task %s failed", name)
