from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from builder import limits
from builder.registry import TOOLS
from builder.spec.base import Actions, Label, LongText, Name, Names, Numeric, Spec, Text, as_names, labelled, suggestion
from builder.spec.mentions import TOOL_SPELLINGS
from builder.spec.step import SEND_MESSAGE, BaseStep
from builder.spec.templates import Template
from builder.spec.tools import Tool, by_name, distinct, known_tool

Whitelist = Annotated[list[Annotated[Name, AfterValidator(known_tool)]], BeforeValidator(as_names)]
MAIN = "main"
"""The name by which a team's members know the task itself."""
RAG_SEARCH = "rag_search"
MEMBER_SPELLINGS = {
    "id": "name",
    "agent_name": "title",
    "instructions": "prompt",
    "examples": "example_conversation",
    "example_conversation_history": "example_conversation",
    "output_visibility": "visibility",
    "control_type": "control",
    "max_calls_per_parent_agent": "max_calls",
    "connected_agents": "handoffs",
}


def as_tools(given: Any) -> Any:
    if not isinstance(entries := as_names(given), list):
        return entries
    return [TOOL_SPELLINGS.get(each, each) if isinstance(each, str) and each not in TOOLS else each for each in entries]


def repeated(names: list[str]) -> str:
    folded = [name.casefold() for name in names]
    return next((name for name in folded if folded.count(name) > 1), "")


def as_list(given: Any) -> Any:
    return [given] if isinstance(given, dict) else as_names(given)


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
        BeforeValidator(lambda kind: {"content": "documents"}.get(kind := str(kind).lower(), kind)),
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
        False, title="Log requests", description="Keep what was sent to the model, to read in the conversation."
    )
    log_responses: bool = Field(
        False, title="Log responses", description="Keep what the model answered, to read in the conversation."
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


class Member(Role):
    """One to whom the conversation can be handed. With steps, it is a goal."""

    model_config = ConfigDict(title="Member")
    name: Name = Field(title="Id", description="The model hands over by this name.")
    title: Label = Field("", title="Name", description="What users see. Empty: the id.")
    description: Text = Field("", title="Friendly description", description="What it helps with, for users.")
    starter_prompt: LongText = Field("", title="Starter prompt", description="Tells the model how to begin.")
    example_conversation: LongText = Field("", title="Example conversation", description="Shown to the model.")
    visibility: Annotated[
        Literal["user_facing", "internal"],
        labelled("Talks to", user_facing="The user", internal="Only the member who calls it"),
    ] = "user_facing"
    control: Annotated[
        Literal["retain", "relinquish_to_parent", "relinquish_to_start"],
        labelled(
            "The user's next message goes to",
            "An internal member always returns to its caller.",
            retain="This member",
            relinquish_to_parent="The member who handed over",
            relinquish_to_start="The start member",
        ),
    ] = "retain"
    max_calls: Annotated[int, Numeric] = Field(
        3, ge=1, le=limits.MODEL_ROUNDS, title="Most calls", description="If internal: per caller, in one turn."
    )

    @model_validator(mode="after")
    def check_goal(self) -> Self:
        if self.steps and self.visibility == "user_facing" and self.control != "retain":
            raise ValueError("has steps, so its control must be retain: it keeps the user until the last one")
        return self

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        spellings = dict(MEMBER_SPELLINGS)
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


class Pipeline(Spec):
    """Internal members who work one after another, each seeing the answers before its own."""

    model_config = ConfigDict(title="Pipeline")
    name: Name = Field(title="Id", description="The model calls it by this name.")
    description: Text = Field("", title="Description", description="Tells the model when to call it.")
    members: Names = Field(min_length=1, max_length=20, title="Members", description="Internal ones, in order.")

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        return {"members" if key == "agents" else key: value for key, value in data.items()}


class Prompt(Spec):
    """Text that several prompts share."""

    model_config = ConfigDict(title="Reusable prompt")
    name: Name = Field(title="Name", description="A prompt takes it in with [@prompt:NAME].")
    text: LongText = Field(title="Text")
    everyone: bool = Field(False, title="For everyone", description="Add it to every prompt that does not mention it.")


class ModelSettings(Role):
    """What the short form of an agent file has in common with a LangChain task."""

    team: list[Member] = Field([], max_length=200, title="Team", description="Members it can hand the user to.")
    start: Label = Field(
        "",
        title="Start with",
        description="The member who answers first, or a pipeline that runs before each answer. Empty: the agent.",
    )
    pipelines: list[Pipeline] = Field([], max_length=50, title="Pipelines")
    prompts: list[Prompt] = Field([], max_length=200, title="Reusable prompts")

    @model_validator(mode="after")
    def check_team(self) -> Self:
        names = [MAIN, *(member.name for member in self.team), *(pipeline.name for pipeline in self.pipelines)]
        if twice := repeated(names):
            raise ValueError(f'has two in its team called "{twice}"' + ", which is the agent itself" * (twice == MAIN))
        if twice := repeated([prompt.name for prompt in self.prompts]):
            raise ValueError(f'has two reusable prompts called "{twice}"')
        internal = [member.name for member in self.team if member.visibility == "internal"]
        if self.start and self.start not in names:
            raise ValueError(f'starts with "{self.start}", who is not in its team. {suggestion(self.start, names)}')
        if self.start in internal:
            raise ValueError(f'starts with "{self.start}", who is internal, and so cannot answer the user')
        for name in (name for role in (self, *self.team) for name in role.handoffs if name not in ("*", *names)):
            raise ValueError(f'hands off to "{name}", who is not in its team. {suggestion(name, names)}')
        for name in (name for pipeline in self.pipelines for name in pipeline.members if name not in internal):
            raise ValueError(f'has "{name}" in a pipeline, who is no internal member. {suggestion(name, internal)}')
        return self

    def targets_of(self, role: Role) -> list[str]:
        """To whom it may hand off. An internal member never holds the conversation, so it cannot pass that on."""
        own = role.name if isinstance(role, Member) else MAIN
        is_internal = isinstance(role, Member) and role.visibility == "internal"
        piped = {name for pipeline in self.pipelines for name in pipeline.members}
        names = [] if is_internal else [MAIN]
        names += [each.name for each in self.team if each.visibility == "internal" or not is_internal]
        names += [pipeline.name for pipeline in self.pipelines]
        is_open = "*" in role.handoffs and own not in piped  # A pipeline's members are reached through it.
        named = [*role.handoffs, *([self.start] if own == MAIN else [])]
        return [name for name in names if name != own and (name in named or (is_open and name not in piped))]

    def mentioned(self, role: Role, kind: str, name: str) -> str | None:
        """What the role's model knows a mention by. None if the role has no such thing."""
        if kind == "prompt":
            return next((prompt.name for prompt in self.prompts if prompt.name == name), None)
        if kind == "tool":
            return next((each for each in (name, TOOL_SPELLINGS.get(name)) if each in role.tool_names), None)
        titled = [member.name for member in self.team if member.title == name]
        return next((each for each in (name, *titled) if each in self.targets_of(role)), None)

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
