"""What each stage of the pipeline builds. The last one swaps it all in, and deploys."""

from collections.abc import Callable
from typing import Any

from builder import addresses, checks, crypto, drafts, releasing
from builder.caller import Caller
from builder.errors import Conflict
from builder.models import Agent, Connection, Job, Package, PrivateOrigin, Secret, Step, Version
from builder.models.agents import free_name
from builder.releasing import Terms
from builder.spec.agent import AgentSpec
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.parser import ParserStep
from builder.spec.properties import PropertiesStep
from builder.spec.rules import RulesStep


def origins_of(spec: AgentSpec) -> set[str]:
    return {addresses.origin_of(transport.url) for transport in spec.transports() if transport.url}


def allow_origins(job: Job, spec: AgentSpec) -> None:
    for origin in origins_of(spec):
        PrivateOrigin.note_saved(Caller(**job.caller), origin)


def staged(job: Job) -> dict[str, Any]:
    return {"workspace_id": job.workspace_id, "staged_by": job}


def create_rules(job: Job) -> None:
    drafts.create_steps(job.agent_spec, ParserStep | RulesStep | PropertiesStep | HttpStep, **staged(job))


def create_langchain_tasks(job: Job) -> None:
    spec = job.agent_spec
    if job.connection:
        name = free_name(Connection.objects.filter(workspace_id=job.workspace_id), "name", spec.slug)
        connection = Connection(name=name, **job.connection, **staged(job))
        connection.prepare(Caller(**job.caller), crypto.unseal(connection.sealed_key))
        connection.save()
        job.spec = spec.model_dump(mode="json")
        for step in (step for package in job.spec["packages"] for step in package["steps"] if step["type"] == "llm"):
            step["model"]["connection"] = name
    drafts.create_steps(job.agent_spec, LlmStep | FlowStep, **staged(job))


def create_output_sets(job: Job) -> None:
    drafts.create_steps(job.agent_spec, OutputStep, **staged(job))


def create_packages(job: Job) -> None:
    drafts.create_packages(job.agent_spec, Step.objects.filter(staged_by=job), **staged(job))


def create_agent(job: Job) -> None:
    spec = job.agent_spec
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
    spec, caller, terms = job.agent_spec, Caller(**job.caller), Terms.parse(job.terms)
    if "agent" in job.stages:
        swap_in(job, agent, spec)
    Secret.add_new(job.workspace_id, job.sealed_secrets)
    job.warnings += checks.check(job.workspace_id, spec)
    allow_origins(job, spec)
    job.version = job.version or Version.of(agent, spec, caller.name, terms.note)
    releasing.release(caller, job.version, job.environment, terms)


def swap_in(job: Job, agent: Agent, spec: AgentSpec) -> None:
    packages = Package.objects.filter(staged_by=job)
    draft = None if agent.staged_by_id else drafts.valid_spec_of(agent)
    if draft and draft != spec:
        keep_edits(job, agent, draft)
    if draft and draft.packages == spec.packages:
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


def keep_edits(job: Job, agent: Agent, draft: AgentSpec) -> None:
    """A draft that no version holds becomes one, so that a file does not wipe out somebody's work in the admin."""
    versions = agent.versions.count()
    kept = Version.of(agent, draft, "agentplatform", "The draft, before a file replaced it")
    if agent.versions.count() > versions:
        job.warnings.append(f"The file replaced undeployed edits. They are kept as version {kept.number}.")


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
