"""The conditions of a rule. Their type names are EDDI's, and so is the optional `configs` wrapper."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from builder.spec.base import Actions, Name, Text, Typed, labelled, snake_case, worded
from builder.spec.expressions import Expressions
from builder.spec.paths import Path
from builder.spec.patterns import compile_pattern
from builder.spec.templates import Template

OPERATORS = {
    "exists": "is set (and is not false)",
    "not_exists": "is not set (or is false)",
    "equals": "is",
    "not_equals": "is not",
    "contains": "contains",
    "not_contains": "does not contain",
    "starts_with": "starts with",
    "ends_with": "ends with",
    "greater_than": "is more than",
    "greater_or_equal": "is at least",
    "less_than": "is less than",
    "less_or_equal": "is at most",
    "matches": "matches the regular expression",
}
OPERATOR_SPELLINGS = {
    **dict.fromkeys(("==", "=", "eq"), "equals"),
    **dict.fromkeys(("!=", "ne"), "not_equals"),
    **dict.fromkeys((">", "gt"), "greater_than"),
    **dict.fromkeys((">=", "gte", "greater_than_or_equal", "greater_than_or_equals"), "greater_or_equal"),
    **dict.fromkeys(("<", "lt"), "less_than"),
    **dict.fromkeys(("<=", "lte", "less_than_or_equal", "less_than_or_equals"), "less_or_equal"),
}


def spell_operator(value: Any) -> Any:
    return OPERATOR_SPELLINGS.get(snake_case(value), snake_case(value)) if isinstance(value, str) else value


Operator = Annotated[
    Literal[
        "exists", "not_exists", "equals", "not_equals", "contains", "not_contains", "starts_with", "ends_with",
        "greater_than", "greater_or_equal", "less_than", "less_or_equal", "matches",
    ],
    BeforeValidator(spell_operator),
    labelled("Comparison", **OPERATORS),
]  # fmt: skip
When = Annotated[
    Literal["currentStep", "lastStep", "anyStep", "never"],
    labelled("When", currentStep="in this turn", lastStep="in the last turn", anyStep="in any turn", never="never"),
]
Bound = Annotated[
    Annotated[int, Field(ge=0)] | None, BeforeValidator(lambda bound: None if bound in (-1, "-1") else bound)
]


class BaseCondition(Typed):
    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        if isinstance(data.get("configs"), dict):
            data |= {snake_case(str(key)): value for key, value in data.pop("configs").items()}
        if data.get("conditions") == []:
            del data["conditions"]
        return data


class InputMatcher(BaseCondition):
    """The parser found these meanings in the message, next to each other and in this order."""

    model_config = worded("The user says", "the user says {expressions}", "{occurrence}")
    type: Literal["inputmatcher"] = "inputmatcher"
    expressions: Expressions = Field(
        title="Meaning",
        min_length=1,
        description="From a parser or a quick reply, such as greeting(*). Use * for any message, empty for none.",
    )
    occurrence: When = "currentStep"


class ActionMatcher(BaseCondition):
    """An earlier step or turn triggered these actions, next to each other and in this order."""

    model_config = worded("An action was triggered", "the action {actions}", "was triggered {occurrence}")
    type: Literal["actionmatcher"] = "actionmatcher"
    actions: Actions = Field(title="Actions", min_length=1)
    occurrence: When = "currentStep"


class ContextMatcher(BaseCondition):
    """The calling program sent this value as `context` with the message."""

    model_config = worded(
        "The context holds",
        "the context entry {context_key}",
        "holds {context_type}",
        "{string}",
        "{expressions}",
        "with the field {object_key_path}",
        "set to {object_value}",
    )
    type: Literal["contextmatcher"] = "contextmatcher"
    context_key: Name = Field(title="Key")
    context_type: Annotated[
        Literal["string", "expressions", "object"],
        labelled("Holds", string="a text", expressions="meanings", object="an object"),
    ] = "string"
    string: Text = Field("", title="Text", json_schema_extra={"shown_if": {"context_type": ["string"]}})
    expressions: Expressions = Field(
        "", title="Meanings", json_schema_extra={"shown_if": {"context_type": ["expressions"]}}
    )
    object_key_path: Text = Field(
        "",
        title="Field",
        description="A path inside the object, such as address.city.",
        json_schema_extra={"shown_if": {"context_type": ["object"]}},
    )
    object_value: Text | None = Field(
        None,
        title="Value",
        description="Leave empty to accept any value.",
        json_schema_extra={"shown_if": {"context_type": ["object"]}},
    )
    this_turn_only: bool = Field(
        False,
        title="Only if sent in this turn",
        description="The context that began the conversation then counts in the opening turn alone.",
    )


class Connector(BaseCondition):
    """Joins several conditions."""

    model_config = worded("Any or all of", "{operator} apply:", "{conditions}")
    type: Literal["connector"] = "connector"
    operator: Annotated[
        Literal["AND", "OR"],
        BeforeValidator(lambda value: str(value).upper()),
        labelled("Needs", AND="all of these", OR="any of these"),
    ] = "OR"
    conditions: list[Condition] = Field(title="Conditions", min_length=1, json_schema_extra={"joiner": "{operator}"})


class Negation(BaseCondition):
    """Passes unless all of its conditions pass."""

    model_config = worded("It is not so that", "it is not so that {conditions}")
    type: Literal["negation"] = "negation"
    conditions: list[Condition] = Field(title="Conditions", min_length=1, json_schema_extra={"joiner": "and"})


class Occurrence(BaseCondition):
    """Counts how often a rule has fired in this conversation."""

    model_config = worded(
        "A rule has fired so many times",
        "the rule {behavior_rule_name} has fired",
        "at least {min_times_occurred} times",
        "at most {max_times_occurred} times",
    )
    type: Literal["occurrence"] = "occurrence"
    behavior_rule_name: Name = Field(title="Rule", json_schema_extra={"suggest": "rules"})
    min_times_occurred: Bound = Field(None, title="At least")
    max_times_occurred: Bound = Field(None, title="At most")


class Dependency(BaseCondition):
    """The conditions of another rule in this set pass right now."""

    model_config = worded("Another rule applies", "the rule {reference} applies")
    type: Literal["dependency"] = "dependency"
    reference: Name = Field(title="Rule", json_schema_extra={"suggest": "rules"})


class ValueMatcher(BaseCondition):
    """Compares a property, or any other value of the turn."""

    model_config = worded("A value", "the value {value_path}", "{value_operator}", "{value}")
    type: Literal["dynamicvaluematcher"] = "dynamicvaluematcher"
    value_path: Path = Field(title="Value", description="Such as properties.city or memory.current.input.")
    value_operator: Operator = "exists"
    value: Text = Field(
        "", title="Compared with", json_schema_extra={"shown_if": {"value_operator": [*list(OPERATORS)[2:]]}}
    )

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        data = super().respell(data)
        for operator in ("equals", "contains"):
            if operator in data and "value" not in data:
                data |= {"value_operator": operator, "value": data.pop(operator)}
        return {"value_operator": "equals", **data} if data.get("value", "") != "" else data

    @model_validator(mode="after")
    def check_value(self) -> Self:
        if self.value_operator == "matches":
            compile_pattern(self.value)
        return self


class SizeMatcher(BaseCondition):
    """Measures a list or a text; a number stands for itself."""

    model_config = worded(
        "The size of a value", "the size of {value_path} is", "at least {min}", "at most {max}", "exactly {equal}"
    )
    type: Literal["sizematcher"] = "sizematcher"
    value_path: Path = Field(title="Value", description="Such as properties.basket.")
    min: Bound = Field(None, title="At least")
    max: Bound = Field(None, title="At most")
    equal: Bound = Field(None, title="Exactly")


class TemplateMatcher(BaseCondition):
    """For what no other condition can say, such as comparing two values."""

    model_config = worded("A template gives true", "this gives true: {template}")
    type: Literal["templatematcher"] = "templatematcher"
    template: Template = Field(
        title="Template",
        min_length=1,
        description="Such as {% if properties.a == properties.b %}true{% endif %}. Any text but false passes.",
    )


Condition = Annotated[
    InputMatcher | ActionMatcher | ValueMatcher | Connector | Negation
    | Occurrence | Dependency | ContextMatcher | SizeMatcher | TemplateMatcher,
    Field(discriminator="type", title="Condition"),
]  # fmt: skip


def flatten(conditions: Iterable[Condition]) -> Iterator[Condition]:
    for condition in conditions:
        yield condition
        if isinstance(condition, Connector | Negation):
            yield from flatten(condition.conditions)
