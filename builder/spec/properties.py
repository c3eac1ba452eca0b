from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from builder.spec import templates
from builder.spec.base import Actions, Name, Spec, labelled, snake_case, worded
from builder.spec.paths import Path
from builder.spec.step import BaseStep

Scope = Annotated[
    Literal["step", "conversation", "long_term", "secret"],
    BeforeValidator(lambda scope: snake_case(str(scope))),
    labelled(
        "Kept",
        step="for this turn",
        conversation="for this conversation",
        long_term="for this user, across conversations",
        secret="for this conversation, encrypted and never shown",
    ),
]
SETTING = ("set {name}", "to {value}", "or copy it from {from_path}", "and keep it {scope}")


class Setting(Spec):
    model_config = worded("Property", *SETTING)
    name: Name = Field(title="Property name")
    value: JsonValue = Field(
        None, title="Value", description="Text is a template, such as {{ properties.visits | plus: 1 }}."
    )
    from_path: Path | None = Field(None, title="Source", description="Such as memory.current.input.")
    scope: Scope = "conversation"
    override: bool = Field(True, title="Replace an earlier value")
    parse_json: bool = Field(
        False, title="Read text as JSON", description="It then gives a number, a list or an object."
    )

    @model_validator(mode="after")
    def check_source(self) -> Self:
        if (self.value is None) == (self.from_path is None):
            raise ValueError("needs either a value or a path to copy from")
        if isinstance(self.value, str):
            templates.checked(self.value)
        if self.scope == "secret" and self.value is not None and not templates.is_template(str(self.value)):
            raise ValueError("would keep a secret in the agent's definition. Ask the user for it instead")
        return self


class OnActions(Spec):
    actions: Actions = Field(title="Actions", min_length=1, description="Use * for any action.")


class Assignment(Setting, OnActions):
    model_config = worded("Property", "On the action {actions}", *SETTING)


class PropertiesStep(BaseStep):
    """Remembers values when actions are triggered."""

    model_config = ConfigDict(title="Property set")
    type: Literal["properties"] = "properties"
    set: list[Assignment] = Field([], title="Properties")
    per_action: bool = Field(
        False,
        title="Once for each action",
        description="If on, the list is gone through for each action of the turn, in their order.",
    )
