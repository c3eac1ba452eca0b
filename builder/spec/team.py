"""Members who hand a conversation to one another."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from builder import limits
from builder.spec.base import Label, LongText, Name, Names, Numeric, Spec, Text, labelled, suggestion
from builder.spec.mentions import TOOL_SPELLINGS
from builder.spec.role import Role

MAIN = "main"
"""The name by which a team's members know the task itself."""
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


def repeated(names: list[str]) -> str:
    folded = [name.casefold() for name in names]
    return next((name for name in folded if folded.count(name) > 1), "")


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

    def under(self, task: Role) -> Member:
        """With the task's model, as far as it names none of its own."""
        own = self.model.model_dump(exclude_defaults=True)
        model = self.model if self.model.connection else task.model.model_copy(update=own)
        logs = {name: getattr(self, name) and getattr(task, name) for name in ("log_requests", "log_responses")}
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
        for name in (name for role in self.roles for name in role.handoffs if name not in ("*", *names)):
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
