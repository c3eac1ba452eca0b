"""Between an agent's rows and its spec."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.db import transaction

from builder.errors import Invalid, NotFound
from builder.models import Agent, Environment, Package, Step, Version
from builder.models.agents import free_name
from builder.spec.agent import SLUG_LENGTH, AgentSpec
from builder.spec.step import BaseStep


def spec_of(agent: Agent) -> AgentSpec:
    packages = [
        {"name": package.name, "steps": [step.data for step in package.steps.all()]}
        for package in agent.packages.prefetch_related("steps")
    ]
    return AgentSpec.parse({**agent.profile.dump(), "packages": packages})


def valid_spec_of(agent: Agent) -> AgentSpec | None:
    """None if the draft is not valid, as when it names a plugin's tool that is gone."""
    with suppress(Invalid):
        return spec_of(agent)
    return None


def is_draft(agent: Agent, spec: AgentSpec) -> bool:
    return valid_spec_of(agent) == spec


def exported(agent: Agent, environment: str | None = None) -> tuple[AgentSpec, Version | None]:
    """What is live in the environment. With none named: in production, or else in test, or else the draft."""
    live = {each.environment: each.version for each in agent.deployments.all()}
    if environment and environment not in live:
        raise NotFound(f'"{agent}" is not deployed to {environment}.')
    version = live.get(environment or Environment.PRODUCTION) or live.get(Environment.TEST)
    # A version keeps the slug it was deployed under, and a file with a former slug would make a second agent.
    return version.spec.model_copy(update={"slug": agent.slug}) if version else spec_of(agent), version


def create_steps(spec: AgentSpec, kinds: Any = BaseStep, **fields: Any) -> list[Step]:
    """Rows for the spec's steps of these kinds, numbered through the whole agent, and in no package yet."""
    rows = []
    for position, step in enumerate(spec.steps(BaseStep)):
        if isinstance(step, kinds):
            rows.append(Step(position=position, **fields))
            rows[-1].take(step)
    return Step.objects.bulk_create(rows)


def create_packages(spec: AgentSpec, steps: Iterable[Step], **fields: Any) -> None:
    """Rows for the spec's packages, which take the rows of all its steps, given in order."""
    ids = (step.pk for step in steps)
    for position, package in enumerate(spec.packages):
        row = Package.objects.create(name=package.name, position=position, **fields)
        Step.objects.filter(pk__in=[next(ids) for _ in package.steps]).update(package=row)


@transaction.atomic
def save(agent: Agent, spec: AgentSpec) -> Agent:
    """Make `spec` the draft of a new or existing agent. Nothing is deployed."""
    agent.take(spec)
    agent.save()
    if not is_draft(agent, spec):
        agent.packages.all().delete()
        steps = create_steps(spec, workspace_id=agent.workspace_id)
        create_packages(spec, steps, workspace_id=agent.workspace_id, agent=agent)
    return agent


def free_slug(workspace_id: int, wanted: str) -> str:
    return free_name(Agent.objects.filter(workspace_id=workspace_id), "slug", wanted[:SLUG_LENGTH])


@transaction.atomic
def duplicate(agent: Agent) -> Agent:
    """A new, undeployed agent with a copy of the draft."""
    names = {"name": f"{agent.name[:190]} (copy)", "slug": free_slug(agent.workspace_id, f"{agent.slug}-copy")}
    return save(Agent(workspace_id=agent.workspace_id), spec_of(agent).model_copy(update=names))
