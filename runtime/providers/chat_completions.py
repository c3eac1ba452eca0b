"""OpenAI's Chat Completions protocol, which most model servers speak."""

import re
from typing import Any

from msgspec import Struct, to_builtins

from runtime.providers import wire
from runtime.providers.base import Endpoint, Message, OnText, Reply, Request
from runtime.providers.chat_stream import ChatStream
from runtime.providers.failures import ModelFailure

REFUSES_STREAM_OPTIONS = re.compile(r"(?=.*stream_options).*(unknown|unrecognized|unsupported|extra.forbidden)", re.I)


class Listed(Struct):
    id: str
    created: float | None = None


class ModelList(Struct):
    data: list[Listed]

    @property
    def newest_first(self) -> list[str]:
        return [model.id for model in sorted(self.data, key=lambda model: -(model.created or 0))]


class ChatCompletions:
    def __init__(self) -> None:
        self.without_stream_options: set[tuple[str, str]] = set()

    def root(self, endpoint: Endpoint) -> str:
        return endpoint.url

    async def headers(self, endpoint: Endpoint, seconds: float) -> dict[str, str]:
        return wire.bearer(endpoint.key)

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        messages = [self.with_calls(each) if each.tool_calls else each for each in request.messages]
        body: dict[str, Any] = {"model": request.model, "messages": messages, "stream": True}
        if request.tools:
            body["tools"] = request.tools
        if request.temperature is not None:
            body["temperature"] = request.temperature
        url, headers = f"{self.root(endpoint)}/chat/completions", await self.headers(endpoint, request.timeout)
        if (url, request.model) not in self.without_stream_options:
            try:
                with_usage = body | {"stream_options": {"include_usage": True}}
                return await wire.stream(endpoint, url, headers, with_usage, request.timeout, ChatStream(), on_text)
            except ModelFailure as failure:
                if failure.temporary or not REFUSES_STREAM_OPTIONS.match(failure.message):
                    raise
                self.without_stream_options.add((url, request.model))
        return await wire.stream(endpoint, url, headers, body, request.timeout, ChatStream(), on_text)

    def with_calls(self, message: Message) -> dict[str, Any]:
        """A reply that called tools, as it goes back."""
        plain: dict[str, Any] = to_builtins(message)
        if thoughts := plain.pop("signed", {}).get("content"):
            plain["reasoning_content"] = thoughts
        return plain

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        url, headers = f"{self.root(endpoint)}/models", await self.headers(endpoint, seconds)
        return (await wire.fetch(endpoint, url, headers, ModelList, seconds)).newest_first
