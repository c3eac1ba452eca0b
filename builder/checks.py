"""What only a whole agent in its workspace can show to be wrong."""

from collections.abc import Iterator

from builder.errors import Invalid, Problem
from builder.models import Connection, Secret
from builder.registry import CHECKS
from builder.spec import mentions
from builder.spec.agent import AgentSpec
from builder.spec.base import suggestion
from builder.spec.conditions import Occurrence, flatten
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.role import ModelChoice
from builder.spec.rules import RulesStep
from builder.spec.team import Member
from builder.spec.transports import secrets_in


def check(workspace_id: int, spec: AgentSpec) -> list[str]:
    """Returns warnings. Raises `Invalid` if it cannot work."""
    warnings = [
        *check_models(workspace_id, spec),
        *missing_secrets(workspace_id, spec),
        *(f'The tool "{tool.name}" is a mock: its results are made up.' for tool in spec.tools() if tool.mock),
        *(warning for task in spec.steps(LlmStep) for warning in empty_mentions(task)),
        *idle_expectations(spec),
        *(warning for each in CHECKS for warning in each(workspace_id, spec)),
        *miscounted_rules(spec),
    ]
    if not can_speak(spec):
        warnings.append("The agent has no LangChain task and no output, so it will never say anything.")
    return list(dict.fromkeys(warnings))


def check_models(workspace_id: int, spec: AgentSpec) -> Iterator[str]:
    connections = {connection.name: connection for connection in Connection.objects.within(workspace_id)}
    default = next((connection for connection in connections.values() if connection.is_default), None)
    for path, model in models_with_paths(spec):
        if model.connection and model.connection not in connections:
            hint = (
                suggestion(model.connection, connections) or "Add it in the admin, or run: agentplatform connection set"
            )
            raise Invalid(Problem((*path, "connection"), f'there is no connection "{model.connection}". {hint}'))
        if not (connection := connections.get(model.connection, default)):
            yield "The workspace has no connection yet, so the model cannot answer until you add one."
        elif not model.name and not connection.model:
            raise Invalid(Problem((*path, "name"), f'is required: the connection "{connection}" has no default model'))


def models_with_paths(spec: AgentSpec) -> Iterator[tuple[tuple[str | int, ...], ModelChoice]]:
    for task in spec.steps(LlmStep):
        for place, role in enumerate(task.roles):
            member = ("team", place - 1) if place else ()
            for at, model in enumerate(role.models):
                yield (*member, "fallbacks", at - 1) if at else (*member, "model"), model
    yield from ((("model",), step.model) for step in spec.steps(FlowStep) if step.model)


def missing_secrets(workspace_id: int, spec: AgentSpec) -> Iterator[str]:
    stored = Secret.objects.within(workspace_id).values_list("name", flat=True)
    for name in (name for transport in spec.transports() for name in secrets_in(transport) if name not in stored):
        yield f'There is no secret "{name}" yet. Add it in the admin, or run: agentplatform secret set {name}'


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


def miscounted_rules(spec: AgentSpec) -> Iterator[str]:
    rules = [rule for step in spec.steps(RulesStep) for rule in step.rules()]
    names = {rule.name for rule in rules}
    for rule in rules:
        for condition in flatten(rule.conditions):
            if isinstance(condition, Occurrence) and condition.behavior_rule_name not in names:
                yield f'The rule "{rule.name}" counts "{condition.behavior_rule_name}", which is no rule.'


def can_speak(spec: AgentSpec) -> bool:
    return any(spec.steps(LlmStep)) or any(spec.steps(FlowStep)) or any(step.outputs for step in spec.steps(OutputStep))
