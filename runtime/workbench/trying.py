"""Running one tool of a draft by hand, the way a turn runs it."""

import time
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asgiref.sync import async_to_sync

from builder.errors import NotFound, PlatformError
from builder.roles import RoleDraft
from builder.spec import tools
from builder.spec.base import suggestion
from runtime.providers import calling
from runtime.providers.base import Message, Request, ignore
from runtime.tools.context import ToolContext
from runtime.tools.plugins import FUNCTIONS
from runtime.tools.running import Arguments, Result, Tool
from runtime.tools.toolbox import Toolbox
from runtime.turns import database, store
from runtime.turns.resources import WorkspaceResources

USER = "user.id"


class Outcome(NamedTuple):
    status: str
    result: str
    milliseconds: int


@dataclass(frozen=True, slots=True)
class ByHand(ToolContext):
    """There is no conversation, so the builder says what each binding stands for."""

    given: Mapping[str, Any] = field(default_factory=dict)

    def bound(self, path: str) -> Any:
        if self.given.get(path) in (None, ""):
            raise PlatformError(f"This tool needs a value for {path}.")
        return self.given[path]


class Bench:
    def __init__(self, draft: RoleDraft, name: str) -> None:
        """`name` is the one that the model sees. Raises `PlatformError`."""
        self.name, self.role, self.workspace_id = name, draft.role, draft.task.workspace_id
        if name not in (named := tools.by_name(self.role.tools)):
            raise NotFound(f'There is no tool "{name}". {suggestion(name, named)}'.strip())
        self.spec, theirs = named[name]
        self.toolbox = Toolbox([self.spec])  # Alone, so that no other MCP server is asked.
        self.own_name = next(key for key, (_, at) in tools.by_name([self.spec]).items() if at == theirs)

    @property
    def bindings(self) -> list[str]:
        """The values that a conversation would supply."""

        def paths() -> Iterator[str | None]:
            yield from self.spec.bind.values()
            if self.spec.name in FUNCTIONS:  # A plugin may ask who the user is.
                yield USER
            if transport := self.spec.http or self.spec.mcp:
                yield from (each.bind for each in transport.headers.values())
            if self.spec.http:
                yield from (each.bind for each in self.spec.http.query.values())

        return list(dict.fromkeys(filter(None, paths())))

    def context(self, bound: Mapping[str, Any]) -> ToolContext:
        def under(root: str) -> dict[str, Any]:
            return {path.removeprefix(root): value for path, value in bound.items() if path.startswith(root)}

        resources, key = WorkspaceResources(self.workspace_id), f"{uuid.uuid4().hex}-try"
        user = str(bound.get(USER) or "")
        return ByHand(resources, user, under("properties."), key, self.ask_model, under("context."), given=bound)

    async def ask_model(self, instructions: str, text: str) -> str:
        choice = self.role.model
        endpoint = await database.run(store.endpoint, self.workspace_id, choice.connection)
        if not endpoint or not (model := choice.name or endpoint.model):
            raise PlatformError("This tool needs the agent's model, which has no connection yet.")
        messages = [Message("system", instructions), Message("user", text)]
        request = Request(model, messages, [], choice.temperature, choice.timeout_ms / 1000)
        return (await calling.call(endpoint, request, ignore, attempts=1)).message.content

    def open(self, bound: Mapping[str, Any]) -> Tool:
        """Raises `PlatformError` if its MCP server does not offer it."""
        found, troubles = async_to_sync(self.toolbox.open)(self.context(bound))
        if self.own_name not in found:
            raise PlatformError(" ".join(troubles), code="tool_unavailable", status=502)
        return found[self.own_name]

    def run(self, tool: Tool, arguments: Arguments, bound: Mapping[str, Any]) -> Outcome:
        """It runs on the server's event loop, and so shares connections with turns."""
        return async_to_sync(self.call)(tool, arguments, bound)

    async def call(self, tool: Tool, arguments: Arguments, bound: Mapping[str, Any]) -> Outcome:
        context, begun = self.context(bound), time.monotonic()
        try:
            own, filled = tool.prepare(arguments, context)
        except PlatformError as error:
            result = Result.error(error)
        else:
            result = await tool.run(own | filled, context)
        return Outcome(result.status, result.text, round((time.monotonic() - begun) * 1000))
