"""The one way to a live agent, for the wizard, the admin, the API and `apply`.

Each stage is one transaction that also counts itself done, so a repeated task does nothing twice. Its rows stay
hidden until the last stage swaps them in and deploys; if a stage fails, they are deleted.
"""

import dataclasses
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import OperationalError, transaction

from builder import audit, checks, drafts, releasing, testing, workers
from builder.caller import Caller
from builder.errors import Conflict, Crash, Invalid, PlatformError, Problem
from builder.models import Agent, Connection, Environment, Job, Package, PrivateOrigin, Step, Version, Workspace
from builder.releasing import PLAIN, Terms
from builder.spec import short_form
from builder.spec.agent import WIZARD, AgentSpec
from builder.spec.base import snake_case
from builder.stages import STAGES, allow_origins, origins_of

log = logging.getLogger(__name__)
POLL_SECONDS = 0.02


def apply(
    caller: Caller, data: Any, environment: str = Environment.PRODUCTION, terms: Terms = PLAIN, **found: Any
) -> Job:
    """Create or replace the agent that an agent file's data describes, and deploy it.

    An import also gives the `warnings` and the `sealed_secrets` that it found.
    """
    is_import = "warnings" in found
    spec = checked(caller, data, found.setdefault("warnings", []), is_import=is_import)
    agent = Agent.objects.within(caller.workspace_id).filter(slug=spec.slug).first()
    stages = [*list(STAGES)[:-1], *ending(caller, agent, spec, environment, terms)]
    return submit(caller, environment, stages, spec=spec.dump(), terms=terms.dump(), **found)


def checked(caller: Caller, data: Any, warnings: list[str] | None = None, *, is_import: bool = False) -> AgentSpec:
    """The spec for an agent file's data. Raises `Invalid` if it cannot be applied in the caller's workspace.

    An export cannot be edited before it is imported, so a private address in one only adds to its `warnings`.
    So does one that the agent already has.
    """
    spec = short_form.expand(data)
    existing = Agent.objects.within(caller.workspace_id).filter(slug=spec.slug).first()
    names_slug = any(snake_case(str(key)) == "slug" and value for key, value in data.items())
    if existing and not names_slug and existing.name.casefold() != spec.name.casefold():
        cause = f'the agent "{existing}" has the slug "{spec.slug}". Give that slug to replace it, or another'
        raise Invalid(Problem(("slug",), cause))
    if spec.slug == WIZARD:
        raise Invalid(Problem(("slug",), f'"{WIZARD}" is the wizard\'s. Give another'))
    checks.check(caller.workspace_id, spec)
    warnings = [] if warnings is None else warnings
    for origin in sorted(origins_of(spec)):
        try:
            PrivateOrigin.check_reach(caller, origin, by="applying this file themselves")
        except PlatformError as error:
            if not is_import and not any(origin in origins_of(each) for each in present_specs(existing)):
                raise Invalid(Problem((), error.message)) from None
            warnings.append(f"{error.message} Until then, requests to it fail.")
    if is_import and existing and [each.dump() for each in present_specs(existing)[:1]] != [spec.dump()]:
        warnings.append(
            f'This replaces the agent "{existing}" ({spec.slug}), whose earlier versions remain. '
            "To have both, roll it back and import the file under another slug."
        )
    return spec


def present_specs(agent: Agent | None) -> list[AgentSpec]:
    """Its draft and what is deployed, as far as they are still valid."""
    specs = []
    if agent:
        with suppress(Invalid):
            specs.append(drafts.spec_of(agent))
        with suppress(Invalid):
            specs += [each.version.spec for each in agent.deployments.select_related("version")]
    return specs


def create(caller: Caller, spec: AgentSpec, connection: dict[str, Any] | None, request_id: str) -> Job:
    """Create and deploy a new agent, under another slug if its own is taken.

    `connection` holds the `provider`, `base_url`, `model`, `options` and `sealed_key` of a new connection for it.
    """
    fields = {"spec": spec.dump(), "connection": connection, "always_new": True}
    return submit(caller, Environment.PRODUCTION, list(STAGES), request_id, **fields)


def deploy(caller: Caller, agent: Agent, environment: str, version: Version | None = None, terms: Terms = PLAIN) -> Job:
    """Deploy the agent's draft as it is now, or one of its versions."""
    spec = version.spec if version else drafts.spec_of(agent)
    stages = ending(caller, agent, spec, environment, terms)
    return submit(caller, environment, stages, agent=agent, version=version, spec=spec.dump(), terms=terms.dump())


def promote(caller: Caller, agent: Agent, terms: Terms = PLAIN) -> Job:
    with transaction.atomic():
        tried = releasing.deployment_of(agent, Environment.TEST).version
    return deploy(caller, agent, Environment.PRODUCTION, tried, terms)


def evaluate(caller: Caller, agent: Agent, version: Version | None = None) -> Job:
    """Run the tests of the draft, or of a version, and deploy nothing."""
    spec = version.spec if version else drafts.spec_of(agent)
    releasing.check_budgets(caller, agent, spec)
    return submit(caller, Environment.TEST, [testing.STAGE], agent=agent, version=version, spec=spec.dump())


def override(caller: Caller, stopped: Job, reason: str) -> Job:
    """Deploy what a failed test stopped."""
    if stopped.status != Job.Status.FAILED or not stopped.spec:
        raise Conflict("No test has stopped this deploy.")
    terms = Terms.parse(stopped.terms | {"override": reason or " "})
    terms.check(caller, stopped.environment)
    same = {name: getattr(stopped, name) for name in ("agent", "version", "spec")}
    stages = [stage for stage in stopped.stages if stage != testing.STAGE]
    Job.objects.filter(pk=stopped.pk).update(spec=None)
    return submit(caller, stopped.environment, stages, terms=terms.dump(), **same)


def ending(caller: Caller, agent: Agent | None, spec: AgentSpec, environment: str, terms: Terms) -> list[str]:
    """The last stages of a deploy on these terms."""
    terms.check(caller, environment)
    releasing.check_budgets(caller, agent, spec)
    is_due = spec.tests and not terms.override and not releasing.is_served(agent, spec, environment)
    return [testing.STAGE, "deploy"] if is_due else ["deploy"]


def submit(caller: Caller, environment: str, stages: list[str], request_id: str = "", **fields: Any) -> Job:
    """Hand a job to the worker, or run it here if there is none. Call it outside a transaction."""
    caller.require("builder")
    if environment not in Environment.values:
        raise Invalid(Problem(("environment",), f"must be {' or '.join(Environment.values)}"))
    fields |= {"workspace_id": caller.workspace_id, "caller": dataclasses.asdict(caller)}
    job, _ = Job.objects.get_or_create(
        request_id=request_id or uuid.uuid4().hex, defaults={"environment": environment, "stages": stages, **fields}
    )
    if not workers.wake(job.pk):
        run(job.pk)
    return job


def wait(job: Job, report: Callable[[Job], None] = lambda _: None, patience: float = 3) -> Job:
    """The finished job. Raises `PlatformError` if it failed. A worker that is busy or gone does not hold it up."""
    give_up = time.monotonic() + patience
    while True:
        job.refresh_from_db()
        report(job)
        if job.status != Job.Status.RUNNING:
            break
        if time.monotonic() > give_up:
            run(job.pk)
        time.sleep(POLL_SECONDS)
    if job.status == Job.Status.FAILED:
        raise PlatformError(job.error, code="deploy_failed")
    return job


def run(job_id: int) -> None:
    while advance(job_id):
        pass


def advance(job_id: int) -> bool:
    """Run the job's next stage. Returns whether any remain."""
    running = Job.objects.filter(pk=job_id, status=Job.Status.RUNNING)
    try:
        if not (seen := running.first()) or not is_ready(seen):
            return False
        with audit.watching(Caller(**seen.caller)), transaction.atomic():
            lock_workspace(job_id)
            if not (job := running.select_for_update().filter(stages_done=seen.stages_done).first()):
                return False  # Another process did this stage, and goes on to the next.
            STAGES.get(job.stages[job.stages_done], testing.judge)(job)
            job.stages_done += 1
            if job.stages_done == len(job.stages):
                job.status, job.spec, job.connection, job.sealed_secrets = Job.Status.DONE, None, None, {}
            job.save()
            return job.status == Job.Status.RUNNING
    except OperationalError:
        raise  # The database is away or busy. The sweep will try this stage again.
    except PlatformError as error:
        fail(job_id, error.message, keep_spec=isinstance(error, testing.Failed))
    except Exception:
        log.exception("Job %s crashed", job_id)
        fail(job_id, Crash.message)
    return False


def is_ready(job: Job) -> bool:
    """Do the part of the next stage that must stay outside its transaction."""
    if job.stages[job.stages_done] != testing.STAGE:
        return True
    if job.stages != [testing.STAGE]:
        allow_origins(job, job.agent_spec)
    return testing.run(job)


@transaction.atomic
def fail(job_id: int, cause: str, *, keep_spec: bool = False) -> None:
    ended: dict[str, Any] = {"status": Job.Status.FAILED, "error": cause, "connection": None, "sealed_secrets": {}}
    ended |= {} if keep_spec else {"spec": None}
    lock_workspace(job_id)
    if Job.objects.filter(pk=job_id, status=Job.Status.RUNNING).update(**ended):
        if heir := Job.objects.filter(agent__staged_by=job_id, status=Job.Status.RUNNING).first():
            Agent.objects.filter(staged_by=job_id).update(staged_by=heir)  # It shares the row; see `create_agent`.
        for model in (Step, Package, Agent, Connection):
            model.objects.filter(staged_by=job_id).delete()


def lock_workspace(job_id: int) -> None:
    """One stage at a time in a workspace, so that two jobs never take the same slug or version number."""
    own = Job.objects.filter(pk=job_id).values("workspace")
    Workspace.objects.select_for_update(no_key=True).filter(pk__in=own).first()
