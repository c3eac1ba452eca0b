"""What a tool may know and use, out of the model's sight and reach."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import quote, quote_plus

from builder.errors import NotFound, PlatformError
from builder.services import Access
from builder.spec.paths import look_up
from runtime.engine.records import HIDDEN
from runtime.tools.loops import SERVER


class Resources(Protocol):
    """What a workspace keeps for its tools. Read at each use, so that a change applies at once.

    It is hashable, and equal only to that of the same workspace: connections are kept under it.
    """

    async def secret(self, name: str) -> str:
        """Raises `NotFound` if there is none of that name."""

    async def may_reach_privately(self, url: str) -> bool:
        """Whether the operator allows this address, which a builder gave, to be a private one."""

    async def services(self) -> Mapping[str, Access]:
        """The outside services that the workspace has set up for the built-in tools, by name."""


@dataclass(frozen=True, slots=True)
class ToolContext:
    resources: Resources
    user: str
    """The end user, as the server or an API key named them. Empty if nobody did."""
    properties: Mapping[str, Any]
    idempotency_key: str
    """The same whenever this very call is made again, and different for every other."""
    ask_model: Callable[[str, str], Awaitable[str]]
    """Takes instructions and a text, and gives the answer of the agent's model. The turn counts its tokens."""
    context: Mapping[str, Any] = field(default_factory=dict)
    """What the holder of an API key sent along. Nobody else's can be trusted."""
    reveal: Callable[[str], str] = lambda _: ""
    """The value of a secret property, by its name."""
    revealed: set[str] = field(default_factory=set, repr=False)

    @property
    def conversation(self) -> str:
        """The conversation's id, with which every idempotency key begins."""
        return self.idempotency_key.partition("-")[0]

    async def secret(self, name: str) -> str:
        """The workspace's secret of that name. It is blanked out of whatever the tool returns."""
        self.revealed.add(value := await self.resources.secret(name))
        return value

    async def optional_secret(self, name: str) -> str:
        """Empty if the workspace has none of that name."""
        try:
            return await self.secret(name)
        except NotFound:
            return ""

    def redacted(self, text: str) -> str:
        # "Bearer TOKEN" may come back as the token alone.
        values = {value for secret in self.revealed for value in (secret, secret.rpartition(" ")[2]) if len(value) > 3}
        # The longest first, or one secret that holds another would be left half readable.
        for spelling in sorted({each for value in values for each in spellings_of(value)}, key=len, reverse=True):
            text = text.replace(spelling, HIDDEN)
        return text

    def bound(self, path: str) -> Any:
        """The value for a binding such as `user.id`; HIDDEN for a secret. Raises `PlatformError` if there is none."""
        roots = {"user": {"id": self.user}, "conversation": {"id": self.conversation}}
        value = look_up({**roots, "properties": self.properties, "context": self.context}, path)
        if value in (None, "") or (value == HIDDEN and not self.reveal(path.removeprefix("properties."))):
            raise PlatformError(f"This tool needs {path}, which this conversation does not have.")
        return value

    def in_clear(self, values: dict[str, Any], bindings: Mapping[str, str]) -> dict[str, Any]:
        """With the secret properties among the bound values opened. Only for sending: the journal gets none."""
        hidden = {name: path for name, path in bindings.items() if values.get(name) == HIDDEN}
        secrets = {name: self.reveal(path.removeprefix("properties.")) for name, path in hidden.items()}
        self.revealed.update(secrets.values())
        return values | secrets


def spellings_of(value: str) -> set[str]:
    """As it is, and as addresses and JSON write it."""
    in_json = {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    in_address = {quote(value), quote(value, safe=""), quote_plus(value)}
    return {value, *in_address, *in_json, *(each.replace("/", r"\/") for each in in_json)}


CURRENT: ContextVar[ToolContext] = ContextVar("tool_context")


def current() -> ToolContext:
    """The context of the tool call that is running."""
    if not (context := CURRENT.get(None)):
        raise LookupError("No tool call is running. In a test, use agentplatform.testing.fake_context().")
    return context


def enter(context: ToolContext) -> None:
    """For the rest of this task, which is about to call a tool or a flow."""
    CURRENT.set(context)
    SERVER.set(asyncio.get_running_loop())
