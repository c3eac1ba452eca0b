"""What one model is told and given."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from builder import limits
from builder.registry import TOOLS
from builder.spec.base import Label, LongText, Name, Names, Numeric, Spec, as_names, labelled, suggestion
from builder.spec.mentions import TOOL_SPELLINGS
from builder.spec.templates import Template
from builder.spec.tools import Tool, by_name, distinct, known_tool

Whitelist = Annotated[list[Annotated[Name, AfterValidator(known_tool)]], BeforeValidator(as_names)]
RAG_SEARCH = "rag_search"


def as_tools(given: Any) -> Any:
    if not isinstance(entries := as_names(given), list):
        return entries
    return [TOOL_SPELLINGS.get(each, each) if isinstance(each, str) and each not in TOOLS else each for each in entries]


def as_list(given: Any) -> Any:
    return [given] if isinstance(given, dict) else as_names(given)


def as_returns(given: Any) -> str:
    kind = str(given).lower()
    return "documents" if kind == "content" else kind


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


class GoalStep(Spec):
    model_config = ConfigDict(title="Step")
    SHORTHAND = "tool"
    tool: Name = Field(title="Tool")
    optional: bool = Field(False, title="Optional", description="Later steps need not wait for it.")
    label: Label = Field("", title="Label", description="How the chat shows it. Empty: made from the tool's name.")


class Knowledge(Spec):
    model_config = ConfigDict(title="Knowledge base")
    SHORTHAND = "base"
    base: Name = Field(title="Knowledge base", json_schema_extra={"options": "knowledge_bases"})
    k: Annotated[int, Numeric] = Field(3, ge=1, le=50, title="Results", description="How many each search gives.")
    returns: Annotated[
        Literal["chunks", "documents"],
        BeforeValidator(as_returns),
        labelled("A result is", chunks="A passage", documents="A whole document"),
    ] = "chunks"


class Role(Spec):
    """What a model is told and given. A task has one, and so has each member of its team."""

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
    summarize_history: bool = Field(
        False, title="Summarise older history", description="The model also gets a summary of what no longer fits."
    )
    tools: Annotated[list[Tool], BeforeValidator(as_tools), AfterValidator(distinct)] = Field(
        [], title="Tools", description="The model can use these and no others.", json_schema_extra={"options": "tools"}
    )
    steps: Annotated[list[GoalStep], BeforeValidator(as_names)] = Field(
        [], title="Steps", description="Makes it a goal: a tool listed here runs only after those above it."
    )
    knowledge: Annotated[list[Knowledge], BeforeValidator(as_list)] = Field(
        [], max_length=20, title="Knowledge", description="The model can search these, with the tool rag_search."
    )
    handoffs: Names = Field(
        ["*"], title="May hand off to", description="Members and pipelines of its team. Use * for all of them."
    )
    log_requests: bool = Field(
        True, title="Log requests", description="Keep what was sent to the model in each turn's trace."
    )
    log_responses: bool = Field(
        True, title="Log responses", description="Keep what the model answered in each turn's trace."
    )

    @model_validator(mode="after")
    def check_prompt(self) -> Self:
        if self.prompt and self.prompt_template:
            raise ValueError("give either a prompt or a prompt template, not both")
        if self.summarize_history and self.history < 0:
            raise ValueError("needs a number for history, so that there is something to summarise")
        return self

    @model_validator(mode="after")
    def check_steps(self) -> Self:
        names, listed = self.tool_names, [step.tool for step in self.steps]
        if names.count(RAG_SEARCH) > 1:
            raise ValueError(f'has a tool called "{RAG_SEARCH}", which is the name of its knowledge\'s search')
        for name in listed:
            if name not in names:
                raise ValueError(f'has the step "{name}", which is not among its tools. {suggestion(name, names)}')
            if listed.count(name) > 1:
                raise ValueError(f'has the step "{name}" twice')
        return self

    @property
    def tool_names(self) -> list[str]:
        return [*by_name(self.tools), *([RAG_SEARCH] if self.knowledge else [])]

    @property
    def models(self) -> list[ModelChoice]:
        return [self.model, *self.fallbacks]
