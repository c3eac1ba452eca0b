import time

from celery import shared_task

from runtime.evaluation import canaries
from runtime.models import RequestCount


@shared_task
def watch_canaries() -> None:
    canaries.watch()


@shared_task
def forget_counts() -> None:
    """Those that no rate limit looks at any more."""
    RequestCount.objects.filter(slot__lt=time.time() - 120).delete()
