"""The one way to a live agent, for the wizard, the admin, the API and `apply`.

Each stage is one transaction that also counts itself done, so a repeated task does nothing twice. Its rows stay
hidden until the last stage swaps them in and deploys; if a stage fails, they are deleted.
"""

import dataclasses
import logging
import time
import uuid
from collections.abc import Callable
from typing import Any

from django.db import OperationalError, transaction

from builder import addresses, audit, crypto, drafts, releasing, testing, workers
from builder.caller import Caller
from builder.errors import Conflict, Invalid, PlatformError, Problem
from builder.models import Agent, Connection, Environment, Job, Package, PrivateOrigin, Secret, Step, Version, Workspace
from builder.models.agents import free_name
from builder.releasing import PLAIN, Terms
from builder.spec import short_form
from builder.spec.agent import WIZARD, AgentSpec
from builder.spec.base import snake_case
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.parser import ParserStep
from builder.spec.properties import PropertiesStep
from builder.spec.rules import RulesStep

log = logging.getLogger(__name__)
POLL_SECONDS = 0.02


def apply(
    caller: Caller, data: Any, environment: str = Environment.PRODUCTION, terms: Terms = PLAIN, **found: Any
) -> Job:
    """Create or replace the agent that an agent file's data describes, and deploy it.

    An import also gives the `warnings` and the `sealed_secrets` that it found.
    """
    spec = checked(caller, data, found.get("warnings"))
    agent = Agent.objects.within(caller.workspace_id).filter(slug=spec.slug).first()
    stages = [*list(STAGES)[:-1], *ending(caller, agent, spec, environment, terms)]
    return submit(caller, environment, stages, spec=spec.dump(), terms=terms.dump(), **found)


def checked(caller: Caller, data: Any, warnings: list[str] | None = None) -> AgentSpec:
    """The spec for an agent file's data. Raises `Invalid` if it cannot be applied in the caller's workspace.

    An export cannot be edited before it is imported, so a private address in one only adds to its `warnings`.
    """
    spec = short_form.expand(data)
    existing = Agent.objects.within(caller.workspace_id).filter(slug=spec.slug).first()
    names_slug = any(snake_case(str(key)) == "slug" and value for key, value in data.items())
    if existing and not names_slug and existing.name.casefold() != spec.name.casefold():
        cause = f'the agent "{existing}" has the slug "{spec.slug}". Give that slug to replace it, or another'
        raise Invalid(Problem(("slug",), cause))
    if spec.slug == WIZARD:
        raise Invalid(Problem(("slug",), f'"{WIZARD}" is the wizard\'s. Give another'))
    drafts.check(caller.workspace_id, spec)
    for origin in sorted(origins_of(spec)):
        try:
            PrivateOrigin.check_reach(caller, origin)
        except PlatformError as error:
            if warnings is None:
                raise Invalid(Problem(("tools",), error.message)) from None
            warnings.append(f"{error.message} Until then, requests to it fail.")
    return spec


def origins_of(spec: AgentSpec) -> set[str]:
    return {addresses.origin_of(transport.url) for transport in spec.transports() if transport.url}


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
    return submit(caller, Environment.TEST, [testing.STAGE], agent=agent, version=version, spec=spec.dump())


def override(caller: Caller, stopped: Job, reason: str) -> Job:
    """Deploy what a failed test stopped."""
    if stopped.status != Job.Status.FAILED or not stopped.spec:
        raise Conflict("No test has stopped this deploy.")
    terms = Terms.parse(stopped.terms | {"override": reason or " "})
    terms.check(caller, stopped.environment)
    same = {name: getattr(stopped, name) for name in ("agent", "version", "spec")}
    stages = [stage for stage in stopped.stages if stage != testing.STAGE]
    return submit(caller, stopped.environment, stages, terms=terms.dump(), **same)


def ending(caller: Caller, agent: Agent | None, spec: AgentSpec, environment: str, terms: Terms) -> list[str]:
    """The last stages of a deploy on these terms."""
    terms.check(caller, environment)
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
        fail(job_id, "The server hit an unexpected error. Its log has the details.")
    return False


def is_ready(job: Job) -> bool:
    """Do the part of the next stage that must stay outside its transaction."""
    if job.stages[job.stages_done] != testing.STAGE:
        return True
    if job.stages != [testing.STAGE]:
        allow_origins(job, AgentSpec.parse(job.spec))
    return testing.run(job)


def allow_origins(job: Job, spec: AgentSpec) -> None:
    for origin in origins_of(spec):
        PrivateOrigin.note_saved(Caller(**job.caller), origin)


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


def staged(job: Job) -> dict[str, Any]:
    return {"workspace_id": job.workspace_id, "staged_by": job}


def create_rules(job: Job) -> None:
    drafts.create_steps(AgentSpec.parse(job.spec), ParserStep | RulesStep | PropertiesStep | HttpStep, **staged(job))


def create_langchain_tasks(job: Job) -> None:
    spec = AgentSpec.parse(job.spec)
    if job.connection:
        name = free_name(Connection.objects.filter(workspace_id=job.workspace_id), "name", spec.slug)
        connection = Connection(name=name, **job.connection, **staged(job))
        connection.prepare(Caller(**job.caller), crypto.unseal(connection.sealed_key))
        connection.save()
        job.spec = spec.model_dump(mode="json")
        for step in (step for package in job.spec["packages"] for step in package["steps"] if step["type"] == "llm"):
            step["model"]["connection"] = name
    drafts.create_steps(AgentSpec.parse(job.spec), LlmStep | FlowStep, **staged(job))


def create_output_sets(job: Job) -> None:
    drafts.create_steps(AgentSpec.parse(job.spec), OutputStep, **staged(job))


def create_packages(job: Job) -> None:
    drafts.create_packages(AgentSpec.parse(job.spec), Step.objects.filter(staged_by=job), **staged(job))


def create_agent(job: Job) -> None:
    spec = AgentSpec.parse(job.spec)
    if job.always_new:
        spec = spec.model_copy(update={"slug": drafts.free_slug(job.workspace_id, spec.slug)})
        job.spec = spec.dump()
    job.agent = Agent.objects.within(job.workspace_id).filter(slug=spec.slug).first()
    if not job.agent:
        # Another job may be building the same file at this moment. They then share the row, and the later one wins.
        twins = Agent.objects.filter(workspace_id=job.workspace_id, slug=spec.slug, staged_by__always_new=False)
        job.agent = twins.first() or Agent(**staged(job))
        job.agent.take(spec)
        job.agent.save()


def publish(job: Job) -> None:
    if not (agent := job.agent):
        raise Conflict("The agent was deleted while it was being deployed.")
    if agent.archived_at:
        raise Conflict(f'"{agent}" is archived. Restore it in the admin or the API first.')
    spec, caller, terms = AgentSpec.parse(job.spec), Caller(**job.caller), Terms.parse(job.terms)
    if "agent" in job.stages:
        swap_in(job, agent, spec)
    Secret.add_new(job.workspace_id, job.sealed_secrets)
    job.warnings += drafts.check(job.workspace_id, spec)
    allow_origins(job, spec)
    job.version = job.version or Version.of(agent, spec, caller.name, terms.note)
    releasing.release(caller, job.version, job.environment, terms)


def swap_in(job: Job, agent: Agent, spec: AgentSpec) -> None:
    packages = Package.objects.filter(staged_by=job)
    if drafts.packages_of(agent) == spec.packages:
        packages.delete()  # Unchanged rows keep their ids, and so their admin links.
    else:
        agent.packages.all().delete()
        packages.update(agent=agent, staged_by=None)
        Step.objects.filter(staged_by=job).update(staged_by=None)
    for connection in Connection.objects.filter(staged_by=job):
        connection.staged_by = None
        connection.store(Caller(**job.caller))
    agent.take(spec)
    agent.staged_by = None
    agent.save()


STAGES: dict[str, Callable[[Job], None]] = {
    "rules": create_rules,
    "langchain": create_langchain_tasks,
    "output": create_output_sets,
    "package": create_packages,
    "agent": create_agent,
    "deploy": publish,
}
"""With `testing.STAGE` before the last, if there are tests to run."""
LABELS = {
    "rules": "Create behavior rules",
    "langchain": "Create LangChain task",
    "output": "Create output set",
    "package": "Create package",
    "agent": "Create agent",
    "deploy": "Deploy agent",
}
