from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from builder import limits
from builder.registry import TOOLS
from builder.spec.base import Actions, Label, LongText, Name, Numeric, Spec, Text, as_names, suggestion
from builder.spec.step import SEND_MESSAGE, BaseStep
from builder.spec.templates import Template


def known_tool(name: str) -> str:
    if name.lower() not in TOOLS:
        raise ValueError(f'there is no tool "{name}". {suggestion(name, TOOLS)}')
    return name.lower()


Whitelist = Annotated[
    list[Annotated[Name, AfterValidator(known_tool)]],
    BeforeValidator(as_names),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]


class ModelChoice(Spec):
    model_config = ConfigDict(title="Model")
    SHORTHAND = "name"
    connection: Label = Field(
        "",
        title="Connection",
        description="Empty: the workspace's default connection.",
        json_schema_extra={"options": "connections"},
    )
    name: Label = Field("", title="Model", description="Empty: the connection's model.")
    temperature: Annotated[float | None, Numeric] = Field(
        None, ge=0, le=2, title="Temperature", description="Low is steady, high is varied. Empty: the model's own."
    )
    timeout_ms: Annotated[int, Numeric] = Field(
        60_000,
        ge=100,
        le=600_000,
        title="Timeout (ms)",
        description="How long the model may stay silent, before its answer or within it.",
    )


class ModelSettings(Spec):
    """What the short form of an agent file has in common with a LangChain task."""

    prompt: LongText = Field("", title="System prompt", description="The model's instructions, sent as typed.")
    prompt_template: Template = Field(
        "",
        title="Prompt template",
        description="In place of the system prompt, to fill in values: You are talking to {{ properties.name }}.",
    )
    model: ModelChoice = ModelChoice()
    fallbacks: list[ModelChoice] = Field(
        [],
        max_length=5,
        title="Fallback models",
        description="Tried in this order when the model is down, times out or is out of quota.",
    )
    history: Annotated[int, Numeric] = Field(
        10,
        ge=-1,
        le=limits.HISTORY_EXCHANGES,
        title="History",
        description="How many earlier exchanges the model sees. 0 is none; -1 is all that fit.",
    )
    tools: Whitelist = Field(
        [], title="Tools", description="The model can use these and no others.", json_schema_extra={"options": "tools"}
    )
    log_requests: bool = Field(
        False, title="Log requests", description="Keep what was sent to the model, to read in the conversation."
    )
    log_responses: bool = Field(
        False, title="Log responses", description="Keep what the model answered, to read in the conversation."
    )

    @model_validator(mode="after")
    def check_prompt(self) -> Self:
        if self.prompt and self.prompt_template:
            raise ValueError("give either a prompt or a prompt template, not both")
        return self

    @property
    def models(self) -> list[ModelChoice]:
        return [self.model, *self.fallbacks]


class LlmStep(ModelSettings, BaseStep):
    """Lets a language model answer, with the tools it is given."""

    model_config = ConfigDict(title="LangChain task")
    type: Literal["llm"] = "llm"
    id: Name = Field(
        "answer", title="Name of the answer", description="Later steps read the answer as memory.current.llm.NAME."
    )
    description: Text = Field("", title="Description")
    actions: Actions = Field([SEND_MESSAGE], min_length=1, title="Runs on the actions", description="Use * for any.")
    enable_tools: bool = Field(True, title="Enable tools", description="If off, the model gets no tools at all.")
    add_to_output: bool = Field(
        True, title="Add to output", description="If off, the user does not see the answer; only later steps do."
    )

    @property
    def allowed_tools(self) -> list[str]:
        return self.tools if self.enable_tools else []
