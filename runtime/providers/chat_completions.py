"""OpenAI's Chat Completions protocol, which most model servers speak."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from runtime.providers import wire
from runtime.providers.base import Endpoint, OnText, Reply, Request
from runtime.providers.chat_stream import ChatStream


class Listed(Struct):
    id: str
    created: float | None = None


class ModelList(Struct):
    data: list[Listed]

    @property
    def newest_first(self) -> list[str]:
        return [model.id for model in sorted(self.data, key=lambda model: -(model.created or 0))]


class ChatCompletions:
    def root(self, endpoint: Endpoint) -> str:
        return endpoint.url

    async def headers(self, endpoint: Endpoint, seconds: float) -> dict[str, str]:
        return wire.bearer(endpoint.key)

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        body: dict[str, Any] = {
            "model": request.model,
            "messages": [replace(each, signed=None) if each.signed else each for each in request.messages],
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if request.tools:
            body["tools"] = request.tools
        if request.temperature is not None:
            body["temperature"] = request.temperature
        url, headers = f"{self.root(endpoint)}/chat/completions", await self.headers(endpoint, request.timeout)
        return await wire.stream(endpoint, url, headers, body, request.timeout, ChatStream(), on_text)

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        url, headers = f"{self.root(endpoint)}/models", await self.headers(endpoint, seconds)
        return (await wire.fetch(endpoint, url, headers, ModelList, seconds)).newest_first
