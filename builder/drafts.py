"""Between an agent's rows and its spec."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.db import transaction

from builder.errors import Invalid, NotFound, Problem
from builder.models import Agent, Connection, Environment, Package, Secret, Step, Version
from builder.models.agents import free_name
from builder.registry import CHECKS
from builder.spec import mentions
from builder.spec.agent import SLUG_LENGTH, AgentSpec
from builder.spec.agent import Package as PackageSpec
from builder.spec.base import suggestion
from builder.spec.conditions import Occurrence, flatten
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.role import ModelChoice
from builder.spec.rules import RulesStep
from builder.spec.step import BaseStep
from builder.spec.team import Member
from builder.spec.transports import secrets_in


def spec_of(agent: Agent) -> AgentSpec:
    packages = [
        {"name": package.name, "steps": [step.data for step in package.steps.all()]}
        for package in agent.packages.prefetch_related("steps")
    ]
    return AgentSpec.parse({**agent.profile.dump(), "packages": packages})


def packages_of(agent: Agent) -> list[PackageSpec] | None:
    """None if the draft is not valid, as when it names a plugin's tool that is gone."""
    with suppress(Invalid):
        return spec_of(agent).packages
    return None


def is_draft(agent: Agent, spec: AgentSpec) -> bool:
    with suppress(Invalid):
        return spec_of(agent) == spec
    return False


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
    if packages_of(agent) != spec.packages:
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


def models_with_paths(spec: AgentSpec) -> Iterator[tuple[tuple[str | int, ...], ModelChoice]]:
    for task in spec.steps(LlmStep):
        for place, role in enumerate(task.roles):
            member = ("team", place - 1) if place else ()
            for at, model in enumerate(role.models):
                yield (*member, "fallbacks", at - 1) if at else (*member, "model"), model
    yield from ((("model",), step.model) for step in spec.steps(FlowStep) if step.model)


def empty_mentions(task: LlmStep) -> Iterator[str]:
    for role in task.roles:
        whose = f'The prompt of "{role.name}"' if isinstance(role, Member) else "The prompt"
        for kind, name in mentions.found_in(f"{role.prompt} {role.prompt_template}"):
            if not task.mentioned(role, kind, name):
                yield f'{whose} mentions the {kind} "{name}", which it was not given.'


def idle_expectations(spec: AgentSpec) -> Iterator[str]:
    """A misspelt name would make a test that cannot fail."""
    known = {name for task in spec.steps(LlmStep) for role in task.roles for name in role.tool_names}
    known |= {call.name for step in spec.steps(HttpStep) for call in step.calls}
    known |= {step.flow for step in spec.steps(FlowStep)}
    for test in spec.tests:
        named = [*test.mocks, *(name for said in test.script for name in said.expect.not_calls)]
        for name in (name for name in named if name not in known):
            yield f'The test "{test.title}" names the tool "{name}", which the agent lacks. {suggestion(name, known)}'


def check(workspace_id: int, spec: AgentSpec) -> list[str]:
    """What only the whole agent in its workspace can show. Returns warnings; raises `Invalid` if it cannot work."""
    warnings = []
    connections = {connection.name: connection for connection in Connection.objects.within(workspace_id)}
    default = next((connection for connection in connections.values() if connection.is_default), None)
    for path, model in models_with_paths(spec):
        if model.connection and model.connection not in connections:
            hint = (
                suggestion(model.connection, connections) or "Add it in the admin, or run: agentplatform connection set"
            )
            raise Invalid(Problem((*path, "connection"), f'there is no connection "{model.connection}". {hint}'))
        if not (connection := connections.get(model.connection, default)):
            warnings.append("The workspace has no connection yet, so the model cannot answer until you add one.")
        elif not model.name and not connection.model:
            raise Invalid(Problem((*path, "name"), f'is required: the connection "{connection}" has no default model'))
    stored = Secret.objects.within(workspace_id).values_list("name", flat=True)
    for name in (name for transport in spec.transports() for name in secrets_in(transport) if name not in stored):
        warnings.append(
            f'There is no secret "{name}" yet. Add it in the admin, or run: agentplatform secret set {name}'
        )
    warnings += [f'The tool "{tool.name}" is a mock: its results are made up.' for tool in spec.tools() if tool.mock]
    warnings += (warning for task in spec.steps(LlmStep) for warning in empty_mentions(task))
    warnings += idle_expectations(spec)
    warnings += (warning for each in CHECKS for warning in each(workspace_id, spec))

    rules = [rule for step in spec.steps(RulesStep) for rule in step.rules()]
    names = {rule.name for rule in rules}
    for rule in rules:
        for condition in flatten(rule.conditions):
            if isinstance(condition, Occurrence) and condition.behavior_rule_name not in names:
                warnings.append(f'The rule "{rule.name}" counts "{condition.behavior_rule_name}", which is no rule.')
    if (
        not any(spec.steps(LlmStep))
        and not any(spec.steps(FlowStep))
        and not any(step.outputs for step in spec.steps(OutputStep))
    ):
        warnings.append("The agent has no LangChain task and no output, so it will never say anything.")
    return list(dict.fromkeys(warnings))
