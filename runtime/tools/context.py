"""What a tool may know and use, out of the model's sight and reach."""

from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from builder.services import Access


class Resources(Protocol):
    """What a workspace keeps for its tools. Read at each use, so that a change applies at once."""

    async def secret(self, name: str) -> str:
        """Raises `PlatformError` if there is none of that name."""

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

    @property
    def conversation(self) -> str:
        """The conversation's id, with which every idempotency key begins."""
        return self.idempotency_key.partition("-")[0]


CURRENT: ContextVar[ToolContext] = ContextVar("tool_context")


def current() -> ToolContext:
    """The context of the tool call that is running."""
    return CURRENT.get()
