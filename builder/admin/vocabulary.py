"""The names that an agent already uses, which the editor suggests."""

from collections.abc import Iterator
from contextlib import suppress

from builder.admin.forms.whitelist import tool_names
from builder.errors import Invalid
from builder.models import Agent, Step
from builder.roles import RoleDraft
from builder.spec.flow import CANCELLED, COMPLETED, FAILED, WAITING, FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.parser import ParserStep
from builder.spec.properties import PropertiesStep
from builder.spec.rules import RulesStep
from builder.spec.staff import TAKEOVER
from builder.spec.step import CATCH_INPUT, END, PAUSE, START, STOP, BaseStep
from builder.spec.team import MAIN

BUILT_IN = {
    "actions": [START, END, STOP, PAUSE, TAKEOVER, CATCH_INPUT],
    "meanings": ["*"],
    "rules": [],
    "values": ["memory.current.input"],
    "bindings": ["user.id", "conversation.id"],
}


def of(agent: Agent | None, draft: RoleDraft | None = None) -> dict[str, list[str]]:
    """With what the prompts of the role in `draft` can mention."""
    found: dict[str, set[str]] = {kind: set() for kind in BUILT_IN}
    for step in Step.objects.filter(package__agent=agent) if agent else []:
        with suppress(Invalid):  # The page that repairs such a step needs suggestions too.
            for kind, name in names_in(step.spec):
                found[kind].add(name)
    found["bindings"] = {name for name in found["values"] if name.startswith("properties.")}
    names = {kind: [*sorted(found[kind] - {"", *given}), *given] for kind, given in BUILT_IN.items()}
    return names | {"mentions": list(mentions_of(draft)) if draft else []}


def mentions_of(draft: RoleDraft) -> Iterator[str]:
    task = draft.task.config
    yield from (f"agent:{name}" for name in (MAIN, *draft.members) if name != (draft.member or MAIN))
    yield from (f"tool:{name}" for name in tool_names(draft))
    yield from (f"prompt:{prompt['name']}" for prompt in task.get("prompts", []))
    yield from (f"pipeline:{pipeline['name']}" for pipeline in task.get("pipelines", []))


def names_in(step: BaseStep) -> Iterator[tuple[str, str]]:
    match step:
        case ParserStep():
            yield from (("meanings", word.expressions) for word in step.words)
            yield from (("meanings", pattern.expressions) for pattern in step.patterns)
            yield from (("meanings", f"{name}(*)") for name in step.built_in)
        case RulesStep():
            yield from (("rules", rule.name) for rule in step.rules())
            yield from (("actions", action) for rule in step.rules() for action in rule.actions)
        case PropertiesStep():
            yield from (("values", f"properties.{each.name}") for each in step.set)
            yield from (("actions", action) for each in step.set for action in each.actions)
        case HttpStep():
            for call in step.calls:
                yield from (("actions", action) for action in (*call.actions, *call.on_success, *call.on_failure))
                yield from (("values", f"properties.{call.name}.{part}") for part in ("body", "status"))
                yield from (("values", f"properties.{each.name}") for each in (*call.before, *call.after))
        case FlowStep():
            yield from (("actions", action) for action in (*step.actions, WAITING, COMPLETED, CANCELLED, FAILED))
        case LlmStep():
            yield "values", f"memory.current.llm.{step.id}"
            yield from (("actions", action) for action in step.actions)
        case OutputStep():
            for output in step.outputs:
                yield "actions", output.action
                yield from (("meanings", reply.expressions) for reply in output.quick_replies)
                if output.ask:
                    yield "values", f"properties.{output.ask.name}"
