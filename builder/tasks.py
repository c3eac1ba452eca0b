from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from builder import pipeline, workers
from builder.models import Job


@shared_task
def run_stage(job_id: int) -> None:
    if pipeline.advance(job_id):
        run_stage.delay(job_id)


@shared_task
def sweep() -> None:
    """Enqueue again the jobs whose message was lost."""
    stalled = timezone.now() - timedelta(seconds=workers.SWEEP_SECONDS)
    for job_id in Job.objects.filter(status=Job.Status.RUNNING, updated_at__lt=stalled).values_list("pk", flat=True):
        run_stage.delay(job_id)
