from celery import shared_task

from runtime.console import indexing

ROUND_SECONDS = 0.5


@shared_task
def index() -> None:
    """A backlog is worked off in rounds, so that a deploy never waits long for the worker."""
    if not indexing.catch_up(ROUND_SECONDS, only_ripe=True):
        index.apply_async(expires=4 * ROUND_SECONDS)  # Or the scheduler's calls would pile up behind it.
