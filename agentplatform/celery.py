from celery import Celery

from builder.workers import SWEEP_SECONDS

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
    "sweep": {"task": "builder.tasks.sweep", "schedule": SWEEP_SECONDS},
    "index": {"task": "runtime.knowledge.tasks.index", "schedule": SWEEP_SECONDS},
    "search": {"task": "runtime.console.tasks.index", "schedule": SWEEP_SECONDS},
    "canaries": {"task": "runtime.tasks.watch_canaries", "schedule": SWEEP_SECONDS},
    "counts": {"task": "runtime.tasks.forget_counts", "schedule": 600},
    "old notices": {"task": "runtime.notices.tasks.forget_old", "schedule": 3_600},
    "notices": {"task": "runtime.notices.tasks.deliver", "schedule": SWEEP_SECONDS},
    "retention": {"task": "runtime.privacy.tasks.sweep", "schedule": 300},
}
