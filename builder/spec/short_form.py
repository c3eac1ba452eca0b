"""The short form of an agent file: one package in which any input goes to a model, or to a flow."""

from typing import Any

from pydantic import Field

from builder.errors import Invalid, Problem
from builder.spec.agent import AgentSpec, Package, Profile
from builder.spec.base import STORED, LongText, snake_case
from builder.spec.conditions import InputMatcher
from builder.spec.flow import FlowName, FlowStep
from builder.spec.llm import LlmStep
from builder.spec.output import Message, Output, OutputStep
from builder.spec.rules import Rule, RuleGroup, RulesStep
from builder.spec.step import SEND_MESSAGE, START
from builder.spec.team import ModelSettings

ANY_INPUT = Rule(name="Answer any message", conditions=[InputMatcher(expressions="*")], actions=[SEND_MESSAGE])


def fields_of(source: Any, kind: type[Profile | ModelSettings]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in kind.model_fields}


class ShortForm(ModelSettings, Profile):
    intro: LongText = Field("", title="Intro", description="The first message of every conversation, sent as typed.")
    flow: FlowName | None = Field(None, title="Flow", description="A Python class that answers in place of a model.")

    def dump(self) -> dict[str, Any]:
        """To a flow, `model: {}` is the default connection, and no `model` is none."""
        return ({"model": {}} if self.flow and "model" in self.model_fields_set else {}) | super().dump()

    def expand(self) -> AgentSpec:
        """Raises `Invalid`."""
        intro = (
            [Output(action=START, messages=[Message(alternatives=[self.intro], literal=True)])] if self.intro else []
        )
        package = Package(steps=[*self.answering_steps(), OutputStep(outputs=intro)])
        return AgentSpec(**fields_of(self, Profile), packages=[package])

    def answering_steps(self) -> list[RulesStep | LlmStep | FlowStep]:
        if not self.flow:
            return [RulesStep(groups=[RuleGroup(rules=[ANY_INPUT])]), LlmStep(**fields_of(self, ModelSettings))]
        if idle := sorted(self.model_fields_set & ModelSettings.model_fields.keys() - {"model"}):
            raise Invalid(*(Problem((key,), 'has no effect beside "flow". Remove it') for key in idle))
        return [FlowStep(flow=self.flow, model=self.model if "model" in self.model_fields_set else None)]


def expand(data: Any) -> AgentSpec:
    """The spec that an agent file's data stands for, in either form. Raises `Invalid`."""
    keys = {snake_case(str(key)) for key in data} if isinstance(data, dict) else set()
    if "packages" not in keys:
        return ShortForm.parse(data).expand()
    if mixed := sorted(keys & ShortForm.model_fields.keys() - Profile.model_fields.keys()):
        raise Invalid(*(Problem((key,), 'cannot stand beside "packages". Move it into a step') for key in mixed))
    return AgentSpec.parse(data)


def shorten(spec: AgentSpec) -> ShortForm | None:
    """The short form that expands to exactly this spec, if there is one."""
    if task := next(spec.steps(LlmStep), None):
        keys = fields_of(task, ModelSettings)
    elif step := next(spec.steps(FlowStep), None):
        keys = {"flow": step.flow, "model": step.model}
    else:
        return None
    messages = [message for step in spec.steps(OutputStep) for output in step.outputs for message in output.messages]
    intro = messages[0].alternatives[0] if messages else ""
    with STORED.set(True):
        short = ShortForm(**fields_of(spec, Profile), **keys, intro=intro)
        return short if short.expand() == spec else None
