"""Puts an SDK's requests through the outbound guard."""

from collections.abc import AsyncIterator

import aiohttp
import httpx2

from builder import limits
from runtime.providers import wire
from runtime.providers.base import Endpoint
from runtime.providers.failures import ModelFailure, network_failures


class Guarded(httpx2.AsyncBaseTransport):
    """Raises `ModelFailure`. It sends none of the SDK's headers, which the host's environment can add to."""

    def __init__(self, endpoint: Endpoint, seconds: float) -> None:
        self.endpoint, self.seconds = endpoint, seconds

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = wire.bearer(self.endpoint.key)
        response = await wire.send(self.endpoint, str(request.url), headers, await request.aread(), self.seconds)
        body = Body(response, self.seconds)
        return httpx2.Response(response.status, headers={"Content-Type": response.content_type}, stream=body)


class Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse, seconds: float) -> None:
        self.response, self.seconds = response, seconds

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with network_failures(self.seconds):
            async for data in self.response.content.iter_any():
                if self.response.content.total_bytes > limits.MODEL_REPLY_BYTES:
                    raise ModelFailure("its answer is too long")
                yield data

    async def aclose(self) -> None:
        self.response.release()
