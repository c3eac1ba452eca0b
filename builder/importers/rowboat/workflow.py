"""A Rowboat workflow as its files hold it: the format of early 2025, and the later one with pipelines."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from builder.errors import Invalid, Problem
from builder.importers.notes import Notes
from builder.spec.base import Label, Name, Numeric, Spec, Text, snake_case

WRAPPERS = ("last_request", "live_workflow", "draft_workflow", "workflow")
"""Where a chat export, a project and a shared template keep their workflow."""
Word = BeforeValidator(lambda word: snake_case(word) if isinstance(word, str) else word)


class Part(Spec):
    IDLE: ClassVar[tuple[str, ...]] = ()
    """Keys that only Rowboat's editor or database reads."""
    unknown: list[str] = []

    @classmethod
    def respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        known = {key: value for key, value in data.items() if key in cls.model_fields and key != "unknown"}
        unknown = [key for key, value in data.items() if value and key not in known and key not in cls.IDLE]
        return {key: value for key, value in known.items() if value != "" or key == "name"} | {"unknown": unknown}


class Agent(Part):
    IDLE = ("order", "locked", "toggle_able", "global")
    name: Name
    type: Annotated[Label, Word] = "conversation"
    description: Text = ""
    instructions: Text = ""
    examples: Text = ""
    model: Label = ""
    disabled: bool = False
    output_visibility: Annotated[Literal["user_facing", "internal"], Word] = "user_facing"
    control_type: Annotated[Literal["retain", "relinquish_to_parent", "relinquish_to_start"], Word] = "retain"
    max_calls_per_parent_agent: Annotated[int | None, Numeric] = None
    rag_data_sources: list[Name] = []
    has_rag_sources: bool = False
    rag_k: Annotated[int, Numeric] = 3
    rag_return_type: Annotated[Literal["chunks", "content"], Word] = "chunks"
    # A chat export lists what the mentions granted.
    tools: list[Name] = []
    prompts: list[Name] = []
    connected_agents: list[Name] = []

    @property
    def is_internal(self) -> bool:
        return self.output_visibility == "internal" or self.type == "pipeline"


class Tool(Part):
    IDLE = ("auto_submit_mocked_response", "composio_data")
    name: Name
    description: Text = ""
    parameters: dict[str, Any] = {}
    mock_tool: bool = False
    mock_instructions: Text = ""
    is_library: bool = False
    is_webhook: bool = False
    is_composio: bool = False
    is_gemini_image: bool = False
    is_mcp: bool = False
    mcp_server_name: Label = ""
    mcp_server_url: Text = ""


class Prompt(Part):
    name: Name
    type: Annotated[Label, Word] = "base_prompt"
    prompt: Text = ""


class Pipeline(Part):
    IDLE = ("order",)
    name: Name
    description: Text = ""
    agents: list[Name] = []


class Server(Part):
    name: Label = ""
    url: Text = ""
    server_url: Text = ""


class Workflow(Part):
    IDLE = ("_id", "id", "last_updated_at", "created_at", "state", "last_response")
    agents: list[Agent] = Field(min_length=1, max_length=200)
    start_agent: Name
    tools: list[Tool] = Field([], max_length=2000)
    prompts: list[Prompt] = Field([], max_length=200)
    pipelines: list[Pipeline] | None = Field(None, max_length=50)
    name: Label = ""
    description: Text = ""
    project_id: Text = ""
    messages: list[Any] = []
    mock_tools: dict[str, Text] = {}
    mcp_servers: list[Server] = []
    custom_mcp_servers: dict[str, Server] = {}
    tool_webhook_url: Text = ""
    webhook_url: Text = ""
    secret: Text = Field("", repr=False)

    @property
    def is_early(self) -> bool:
        """Before pipelines, prompts were no variables, and every plain tool went to the webhook."""
        is_compiled = any("connected_agents" in agent.model_fields_set for agent in self.agents)
        return self.pipelines is None and (is_compiled or bool(self.project_id))

    def server_url(self, name: str) -> str:
        servers = {each.name: each for each in self.mcp_servers} | self.custom_mcp_servers
        return (servers[name].server_url or servers[name].url).strip() if name in servers else ""


def read(source: dict[str, Any], notes: Notes) -> Workflow:
    """Raises `Invalid`."""
    data = {snake_case(str(key)): value for key, value in source.items()}
    if wrapper := next((key for key in WRAPPERS if data.get(key) and isinstance(data[key], dict)), None):
        inner = {snake_case(str(key)): value for key, value in data[wrapper].items()}
        data = {key: value for key, value in data.items() if key != wrapper and value != data[wrapper]} | inner
        if "workflow" in inner:
            return read(data, notes)
    if "messages" in data and "agents" not in data:
        raise Invalid(Problem((), "This chat export holds no workflow. Export the assistant's JSON from the editor."))
    workflow = Workflow.parse(data)
    if workflow.messages:
        notes.warn("The messages of the exported chat are not imported, only its workflow.")
    if workflow.unknown:
        notes.warn(f"These keys of the file have no counterpart here, and are left out: {quoted(workflow.unknown)}.")
    parts: list[Agent | Tool | Prompt | Pipeline] = [*workflow.agents, *workflow.tools, *workflow.prompts]
    for part in parts + list(workflow.pipelines or ()):
        if part.unknown:
            notes.warn(f'These keys of "{part.name}" have no counterpart here: {quoted(part.unknown)}.')
    return workflow


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name[:200]}"' for name in names)
