import graphlib
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from builder import limits
from builder.spec.base import Actions, Label, Name, Spec, labelled, suggestion, worded
from builder.spec.conditions import Condition, Dependency, flatten
from builder.spec.step import BaseStep


def renamed(data: dict[str, Any], **names: str) -> dict[str, Any]:
    return {names.get(key, key): value for key, value in data.items()}


class Rule(Spec):
    model_config = worded("Rule", "Rule {name}", "If {conditions}", "then trigger {actions}")
    name: Name = Field(title="Name", json_schema_extra={"defines": "rules"})
    conditions: list[Condition] = Field(
        [],
        title="If",
        description="All must pass. With none, the rule always fires.",
        json_schema_extra={"joiner": "and", "empty": "anything happens"},
    )
    actions: Actions = Field([], title="Then trigger", description="Later steps react to these actions.")


class RuleGroup(Spec):
    model_config = worded("Group", "Group {name}", "fires {execution_strategy}", "{rules}")
    name: Label = Field("", title="Name")
    execution_strategy: Annotated[
        Literal["executeUntilFirstSuccess", "executeAll"],
        labelled("Fire", executeUntilFirstSuccess="the first rule that applies", executeAll="every rule that applies"),
    ] = "executeUntilFirstSuccess"
    rules: list[Rule] = Field([], title="Rules")

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        return renamed(data, behavior_rules="rules")


class RulesStep(BaseStep):
    """Decides what happens in a turn: rules whose conditions pass trigger actions."""

    model_config = ConfigDict(title="Behavior rule set")
    type: Literal["rules"] = "rules"
    groups: list[RuleGroup] = Field([], title="Groups of rules", description="Every group is tried, in order.")
    append_actions: bool = Field(
        True, title="Keep earlier actions", description="If off, this set's actions replace those of earlier steps."
    )
    expressions_as_actions: bool = Field(
        False, title="Meanings are actions too", description="If on, greeting(hello) triggers the action greeting."
    )

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        return renamed(data, behavior_groups="groups")

    def rules(self) -> Iterator[Rule]:
        return (rule for group in self.groups for rule in group.rules)

    @model_validator(mode="after")
    def check_dependencies(self) -> Self:
        needs: dict[str, set[str]] = {}
        for rule in self.rules():
            named = (each.reference for each in flatten(rule.conditions) if isinstance(each, Dependency))
            needs.setdefault(rule.name, set()).update(named)
        for name, references in needs.items():
            for missing in references.difference(needs):
                raise ValueError(
                    f'the rule "{name}" depends on the unknown rule "{missing}". {suggestion(missing, needs)}'
                )
        depth: dict[str, int] = {}
        try:
            for name in graphlib.TopologicalSorter(needs).static_order():
                depth[name] = 1 + max((depth[reference] for reference in needs[name]), default=0)
        except graphlib.CycleError as error:
            raise ValueError(f"rules depend on each other in a circle: {' → '.join(error.args[1])}") from None
        if max(depth.values(), default=0) > limits.NESTING:
            raise ValueError(f"rules depend on each other more than {limits.NESTING} levels deep")
        return self
