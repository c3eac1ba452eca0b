from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from builder.spec import templates
from builder.spec.base import LongText, Name, Spec, Text, as_text, labelled, worded
from builder.spec.expressions import Expressions
from builder.spec.paths import EachItem
from builder.spec.step import BaseStep, Language
from builder.spec.templates import OnlyIf

LABEL_CHARACTERS = 200


class Message(Spec):
    model_config = worded("Message", "{alternatives}")
    SHORTHAND = "alternatives"
    alternatives: Annotated[
        list[LongText], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
    ] = Field(
        title="Wordings",
        min_length=1,
        description="One is picked at random. Markdown works.",
        json_schema_extra={"joiner": "or", "item": "Wording"},
    )
    literal: bool = Field(
        False, title="Send as typed", description="If off, it is a template: Hello {{ properties.name }}!"
    )
    for_each: EachItem = None
    only_if: OnlyIf = ""

    @model_validator(mode="after")
    def check_templates(self) -> Self:
        for text in [] if self.literal else self.alternatives:
            templates.checked(text)
        return self


class QuickReply(Spec):
    model_config = worded("Quick reply", "Button {label}", "sends {value}", "and means {expressions}")
    SHORTHAND = "label"
    label: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(as_text)] = Field(
        title="Button"
    )
    value: Text = Field("", title="Value", description="What the agent receives. Default: the button's text.")
    expressions: Expressions = Field(
        "", title="Means", description="For rules to match. Default: the button's text, as in yes_please."
    )
    template: bool = Field(False, title="Fill in values", description="If on, these three are templates.")
    for_each: EachItem = None
    only_if: OnlyIf = ""

    @model_validator(mode="after")
    def check_templates(self) -> Self:
        if self.for_each and not self.template:
            raise ValueError("would be the same for each item. Make it a template")
        for text in (self.label, self.value, self.expressions) if self.template else ():
            templates.checked(text)
        if len(self.label) > LABEL_CHARACTERS and not self.template:
            raise ValueError(f"has a label of more than {LABEL_CHARACTERS} characters")
        return self


class Ask(Spec):
    model_config = worded("Ask for a value", "Save the answer as {name}", "which is {kind}")
    SHORTHAND = "name"
    name: Name = Field(title="Property", description="The next message is saved under this name.")
    kind: Annotated[
        Literal["text", "secret"], labelled("Kind", text="plain text", secret="a secret: typed hidden, kept encrypted")
    ] = "text"


class Output(Spec):
    model_config = worded(
        "Output",
        "On the action {action}",
        "after {times_occurred} repeats",
        "say {messages}",
        "offer {quick_replies}",
        "{ask}",
    )
    action: Name = Field(title="Action", description="Use * for any action.", json_schema_extra={"suggest": "actions"})
    times_occurred: int = Field(
        0, ge=0, title="After so many repeats", description="0 is the first time. The highest goes on being used."
    )
    messages: list[Message] = Field([], title="Say")
    quick_replies: list[QuickReply] = Field([], title="Quick replies")
    ask: Ask | None = Field(None, title="Ask for a value")


class OutputStep(BaseStep):
    """What the agent says when actions are triggered."""

    model_config = ConfigDict(title="Output set")
    type: Literal["output"] = "output"
    outputs: list[Output] = Field([], title="Outputs")
    language: Language = ""

    @model_validator(mode="after")
    def check_twins(self) -> Self:
        seen = set()
        for output in self.outputs:
            if (key := (output.action, output.times_occurred)) in seen:
                raise ValueError(f'two outputs are for the action "{output.action}" after {key[1]} repeats')
            seen.add(key)
        return self
