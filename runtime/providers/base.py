"""What every provider takes and gives. Messages have the Chat Completions shape, which LangChain reads as it is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from msgspec import Struct

from runtime.engine.records import Usage


class Function(Struct):
    name: str
    arguments: str


class Call(Struct, tag="function", omit_defaults=True):
    id: str
    function: Function
    extra_content: Any = None
    """A provider's signature, which must go back unchanged."""


class Message(Struct, omit_defaults=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: list[Call] = []
    tool_call_id: str = ""


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A connection as it is right now."""

    name: str
    provider: str
    url: str
    key: str = field(repr=False)
    model: str = ""
    private: bool = False
    """Whether the operator allows its address to be a private one."""


@dataclass(slots=True)
class Request:
    model: str
    messages: list[Message]
    tools: list[dict[str, Any]]
    temperature: float | None
    timeout: float
    """The seconds that the model may stay silent."""


class Reply(Struct):
    message: Message
    usage: Usage


OnText = Callable[[str], None]


class Provider(Protocol):
    """Both methods raise `ModelFailure`."""

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply: ...

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        """The chat models on offer. Asking also checks the key."""
