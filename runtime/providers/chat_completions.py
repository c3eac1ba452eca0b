"""OpenAI's Chat Completions protocol, which most model servers speak."""

from typing import Any

import aiohttp
import msgspec
from msgspec.structs import replace

from runtime import outbound
from runtime.providers.base import Endpoint, OnText, Reply, Request
from runtime.providers.chat_stream import ChatStream
from runtime.providers.failures import ModelFailure, network_failures, refusal

ERROR_BYTES = 20_000


class Listed(msgspec.Struct):
    id: str
    created: float | None = None


class ModelList(msgspec.Struct):
    data: list[Listed]


class ChatCompletions:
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
        stream = ChatStream()
        with network_failures(request.timeout):
            async with await self.send(endpoint, "/chat/completions", body, request.timeout) as response:
                async for data in response.content.iter_any():
                    if text := stream.feed(data):
                        on_text(text)
        if text := stream.close():
            on_text(text)
        return stream.reply()

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        with network_failures(seconds):
            async with await self.send(endpoint, "/models", None, seconds) as response:
                body = await outbound.read(response, 10_000_000)
        try:
            listed = msgspec.json.decode(body, type=ModelList).data
        except msgspec.DecodeError as error:
            raise ModelFailure("it gave no list of models. Does the address end as it should, in /v1?") from error
        return [model.id for model in sorted(listed, key=lambda model: -(model.created or 0))]

    async def send(self, endpoint: Endpoint, path: str, body: Any, seconds: float) -> aiohttp.ClientResponse:
        """POST the body, or GET if there is none. Raises `ModelFailure` unless the answer is 200."""
        headers = {"Content-Type": "application/json"}
        if endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        response = await outbound.session(private=endpoint.private).request(
            "POST" if body else "GET",
            endpoint.url + path,
            data=body and msgspec.json.encode(body),
            headers=headers,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(connect=seconds, sock_read=seconds),
        )
        if response.status != 200:
            async with response:
                raise refusal(response.status, await outbound.read(response, ERROR_BYTES), response.headers)
        return response
