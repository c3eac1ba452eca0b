"""A request for a chat completion. Each parameter is honoured, refused, or named in the answer as ignored."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from builder.errors import PlatformError
from runtime.channels.exchange import decoded

Positive = Annotated[int, Meta(ge=1)]
Stop = Annotated[str, Meta(max_length=1000)]
NO_TOOLS = "The agent runs its own tools, and cannot call the client's. Turn the client's tools off."
TEXT_ONLY = "An agent answers in plain text."
REFUSED: dict[str, tuple[list[Any], str]] = {
    "n": ([1], "An agent gives one answer, since each may act."),
    "tools": ([[]], NO_TOOLS),
    "functions": ([[]], NO_TOOLS),
    "tool_choice": (["auto", "none"], NO_TOOLS),
    "function_call": (["auto", "none"], NO_TOOLS),
    "response_format": ([{"type": "text"}], f"{TEXT_ONLY} Ask for a format in the prompt."),
    "modalities": ([["text"]], TEXT_ONLY),
    "audio": ([], TEXT_ONLY),
    "logprobs": ([False], TEXT_ONLY),
    "top_logprobs": ([0], TEXT_ONLY),
    "web_search_options": ([], "Give the agent the tool websearch."),
}
"""Those that promise the client something about the answer: the values that ask for nothing, and why no other works."""
MOST_NAMED = 30


class Refused(PlatformError):
    def __init__(self, param: str, cause: str, code: str = "invalid") -> None:
        super().__init__(f"{param}: {cause}", code=code)
        self.param = param


class ContentPart(Struct):
    type: str
    text: str = ""
    refusal: str = ""


class ChatMessage(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class StreamOptions(Struct):
    include_usage: bool | None = None


class ChatRequest(Struct):
    model: str
    messages: list[ChatMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    user: str | None = None
    safety_identifier: str | None = None
    stop: Stop | Annotated[list[Stop], Meta(max_length=16)] | None = None
    max_tokens: Positive | None = None
    max_completion_tokens: Positive | None = None


def ignored_in(body: bytes) -> list[str]:
    """The names of the parameters that have no effect. Raises `Refused` for one that cannot be ignored."""
    sent = decoded(body, dict[str, Any])
    given = {
        key: value for key, value in sent.items() if value is not None and key not in ChatRequest.__struct_fields__
    }
    forbids_calls = "none" in (given.get("tool_choice"), given.get("function_call"))
    for name, (harmless, cause) in REFUSED.items():
        if name in given and given[name] not in harmless and not (forbids_calls and name in ("tools", "functions")):
            raise Refused(name, f"is not supported. {cause}", "unsupported_parameter")
    named = [name for name in given if name not in REFUSED or (forbids_calls and REFUSED[name][1] is NO_TOOLS)]
    return [re.sub(r"\W", "_", name[:50], flags=re.ASCII) for name in named[:MOST_NAMED]]
