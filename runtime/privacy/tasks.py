from celery import shared_task

from runtime.privacy import retention

ROUND_SECONDS = 1


@shared_task
def sweep() -> None:
    """A backlog is worked off in rounds, so that a deploy never waits long for the worker."""
    if not retention.sweep(ROUND_SECONDS):
        sweep.apply_async(expires=4 * ROUND_SECONDS)  # Or the scheduler's calls would pile up behind it.
