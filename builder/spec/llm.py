from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from builder import limits
from builder.spec.base import Actions, Label, LongText, Name, Numeric, Spec, Text, as_names, suggestion
from builder.spec.step import SEND_MESSAGE, BaseStep
from builder.spec.templates import Template
from builder.spec.tools import Tool, by_name, distinct, known_tool

Whitelist = Annotated[list[Annotated[Name, AfterValidator(known_tool)]], BeforeValidator(as_names)]
MAIN = "main"
"""The name by which a team's members know the task itself."""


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
    tools: Annotated[list[Tool], BeforeValidator(as_names), AfterValidator(distinct)] = Field(
        [], title="Tools", description="The model can use these and no others.", json_schema_extra={"options": "tools"}
    )
    steps: Annotated[list[GoalStep], BeforeValidator(as_names)] = Field(
        [], title="Steps", description="Makes it a goal: a tool listed here runs only after those above it."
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

    @model_validator(mode="after")
    def check_steps(self) -> Self:
        names, listed = by_name(self.tools), [step.tool for step in self.steps]
        for name in listed:
            if name not in names:
                raise ValueError(f'has the step "{name}", which is not among its tools. {suggestion(name, names)}')
            if listed.count(name) > 1:
                raise ValueError(f'has the step "{name}" twice')
        return self

    @property
    def models(self) -> list[ModelChoice]:
        return [self.model, *self.fallbacks]


class Member(Role):
    """One to whom the conversation can be handed. With steps, it is a goal."""

    model_config = ConfigDict(title="Member")
    name: Name = Field(title="Id", description="The model hands over by this name.")
    title: Label = Field("", title="Name", description="What users see. Empty: the id.")
    description: Text = Field("", title="Friendly description", description="What it helps with, for users.")
    starter_prompt: LongText = Field("", title="Starter prompt", description="Tells the model how to begin.")
    example_conversation: LongText = Field("", title="Example conversation", description="Shown to the model.")

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        """A goal may be written with `id`, `agent_name` and `agent_friendly_description`."""
        spellings = {"id": "name", "agent_name": "title", "example_conversation_history": "example_conversation"}
        if "agent_friendly_description" in data:
            spellings |= {"agent_friendly_description": "description", "description": "prompt"}
        if len(respelt := {spellings.get(key, key): value for key, value in data.items()}) < len(data):
            raise ValueError("has the same key twice, in two spellings. Users see title; the model uses name")
        return respelt

    def under(self, task: Role) -> "Member":
        """With the task's model, as far as it names none of its own."""
        own = self.model.model_dump(exclude_defaults=True)
        model = self.model if self.model.connection else task.model.model_copy(update=own)
        logs = {name: getattr(self, name) or getattr(task, name) for name in ("log_requests", "log_responses")}
        return self.model_copy(update={"model": model, "fallbacks": self.fallbacks or task.fallbacks, **logs})


class ModelSettings(Role):
    """What the short form of an agent file has in common with a LangChain task."""

    team: list[Member] = Field([], max_length=200, title="Team", description="Members it can hand the user to.")
    start: Label = Field("", title="Start with", description="The member who answers first. Empty: the agent itself.")

    @model_validator(mode="after")
    def check_team(self) -> Self:
        names = [member.name for member in self.team]
        folded = [MAIN, *(name.casefold() for name in names)]
        if twice := next((name for name in folded if folded.count(name) > 1), ""):
            raise ValueError(
                f'has two in its team called "{twice}"' + (", which is the agent itself" * (twice == MAIN))
            )
        if self.start and self.start not in names:
            raise ValueError(f'starts with "{self.start}", who is not in its team. {suggestion(self.start, names)}')
        return self

    @property
    def roles(self) -> list[Role]:
        return [self, *(member.under(self) for member in self.team)]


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
