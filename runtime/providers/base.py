"""What every provider takes and gives. Messages have the Chat Completions shape, which LangChain reads as it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from builder.registry import PROVIDERS
from runtime.engine.records import Stage, Usage


class Function(Struct):
    name: str
    arguments: str


def arguments_of(text: str) -> dict[str, Any]:
    """For providers that take a call's arguments as an object. Malformed ones count as none."""
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError, RecursionError:
        return {}


class Call(Struct, tag="function", omit_defaults=True):
    id: str
    function: Function
    extra_content: Any = None
    """A provider's signature, which must go back unchanged."""


class Signed(Struct):
    content: Any
    """A reply in its provider's own form, with the reasoning that must go back unchanged."""
    by: str = ""
    lasting: bool = False
    """Whether later turns must send it too."""


class Message(Struct, omit_defaults=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: list[Call] = []
    tool_call_id: str = ""
    signed: Signed | None = None
    """No part of the Chat Completions shape."""


def estimated_tokens(messages: list[Message]) -> int:
    """About four characters make a token."""
    calls = (call.function.arguments for message in messages for call in message.tool_calls)
    return (sum(len(message.content) for message in messages) + sum(map(len, calls))) // 4 + 1


def ignore(_: object) -> None:
    """A listener for when nobody listens."""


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
    options: Mapping[str, str] = field(default_factory=dict)
    prices: tuple[float, float] | None = None
    """Its own, in dollars for a million tokens of input and of output."""

    def option(self, name: str) -> str:
        return self.options.get(name) or next(o.default for o in PROVIDERS[self.provider].options if o.name == name)


@dataclass(slots=True)
class Request:
    model: str
    messages: list[Message]
    tools: list[dict[str, Any]]
    temperature: float | None
    timeout: float
    """The seconds that the model may stay silent."""
    on_progress: Callable[[Stage], None] = ignore


class Reply(Struct, omit_defaults=True):
    message: Message
    usage: Usage
    cache_read: int = 0
    cache_written: int = 0
    """These two are parts of `usage.prompt` with prices of their own."""
    priced_as: str = ""
    """The model's name in price lists, if that is not the name it was asked by."""
    cost: float | None = None


OnText = Callable[[str], None]


class Provider(Protocol):
    """Both methods raise `ModelFailure`."""

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply: ...

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        """The chat models on offer. Asking also checks the key."""
