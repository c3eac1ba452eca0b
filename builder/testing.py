"""The pipeline's stage that runs an agent's tests. It waits for models, so it holds a claim and no transaction."""

import pkgutil
from datetime import timedelta
from typing import Any

import msgspec
from django.db.models import Q
from django.utils import timezone
from msgspec import Struct

from builder import registry
from builder.errors import PlatformError
from builder.models import Job

STAGE = "test"
REPORT_SECONDS = 1
CLAIM = timedelta(seconds=15)


class Played(Struct):
    """A turn of a test."""

    input: str
    text: str
    steps: list[dict[str, Any]]
    """Its trace."""
    duration_ms: int = 0
    tokens: int = 0
    cost: float | None = None


class Result(Struct):
    name: str
    advisory: bool
    faults: list[str]
    """Empty if it passed."""
    turns: list[Played]
    user: str = ""

    def __str__(self) -> str:
        return f'The test "{self.name}" failed. {" ".join(self.faults)}'


class Failed(PlatformError):
    pass


def results_of(job: Job) -> list[Result]:
    return msgspec.json.decode(job.results, type=list[Result])


def passed(results: list[Result]) -> bool:
    return all(result.advisory for result in results if result.faults)


def summary(results: list[Result]) -> str:
    return f"{sum(not result.faults for result in results)} of {len(results)} tests passed."


def run(job: Job) -> bool:
    """Store the results. Returns False if another process is at it, or has been."""
    due = Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, stages_done=job.stages_done)
    free = due.filter(Q(claimed_at=None) | Q(claimed_at__lt=timezone.now() - CLAIM))
    if not free.exists() or not free.update(claimed_at=timezone.now()):
        return False

    def report(results: list[Result]) -> None:
        due.update(results=msgspec.json.encode(results).decode(), claimed_at=timezone.now(), updated_at=timezone.now())

    tester = pkgutil.resolve_name(registry.PATHS["tester"])
    report(tester(job.workspace_id, job.agent_id or 0, job.agent_spec, report))
    return True


def judge(job: Job) -> None:
    """A job that only tests is done however they went."""
    failed = [result for result in results_of(job) if result.faults]
    if job.stages != [STAGE] and not passed(failed):
        raise Failed("\n".join(str(result) for result in failed if not result.advisory))
    job.warnings += [f"{result} It is advisory." for result in failed if result.advisory]
