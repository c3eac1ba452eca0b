"""Whether a Celery worker is there, and waking it."""

import hashlib
import logging
import os
import socket
import time

from django.conf import settings
from django.db.models import Q
from django.utils.module_loading import import_string
lazy from kombu.exceptions import OperationalError

from builder import crypto
from builder.models import Setting

log = logging.getLogger(__name__)
SWEEP_SECONDS = 5
LEAD_SECONDS = 3 * SWEEP_SECONDS
SEEN, LEADER = "worker:", "scheduler"


def node() -> str:
    return hashlib.sha256(f"{socket.gethostname()} {settings.HOME}".encode()).hexdigest()[:16]


def note_alive() -> None:
    Setting.write(SEEN + node(), f"{time.time()} {crypto.fingerprint()}")


def note_gone() -> None:
    """This node's worker. Other nodes go on."""
    Setting.objects.filter(Q(name=SEEN + node()) | Q(name=LEADER, value__contains=node())).delete()


def forget_all() -> None:
    Setting.objects.filter(Q(name__startswith=SEEN) | Q(name=LEADER)).delete()


def keys_in_use() -> set[str]:
    """The fingerprints of the keys that living workers, and so their nodes, seal with."""
    seen = map(str.split, Setting.objects.filter(name__startswith=SEEN).values_list("value", flat=True))
    return {key for moment, key in seen if time.time() - float(moment) < 6 * SWEEP_SECONDS}


def is_alive() -> bool:
    return bool(keys_in_use())


def lead() -> bool:
    """Whether this process is the one scheduler that acts. It takes the lease if that is free, and renews its own."""
    me, now = f"{node()}-{os.getpid()}", time.time()
    lease, _ = Setting.objects.get_or_create(name=LEADER, defaults={"value": "0 nobody"})
    until, holder = lease.value.split()
    if holder != me and float(until) > now:
        return False
    return bool(Setting.objects.filter(name=LEADER, value=lease.value).update(value=f"{now + LEAD_SECONDS} {me}"))


def wake(job_id: int) -> bool:
    """Ask a worker to run the job's next stage. Returns False if none can be asked."""
    return send("builder.tasks.run_stage", job_id)


def send(task: str, *arguments: int) -> bool:
    if not is_alive():
        return False
    try:
        import_string(settings.WORKER_APP).send_task(task, list(arguments), retry=False)
    except OperationalError as error:
        log.warning("The broker cannot be reached: %s", error)
        return False
    return True
