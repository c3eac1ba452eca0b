import time
from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from runtime.evaluation import canaries
from runtime.models import RequestCount, Spending


@shared_task
def watch_canaries() -> None:
    canaries.watch()


@shared_task
def forget_counts() -> None:
    """Those that no rate limit or budget looks at any more."""
    RequestCount.objects.filter(slot__lt=time.time() - 120).delete()
    Spending.objects.filter(day__lt=timezone.now() - timedelta(days=32)).delete()
