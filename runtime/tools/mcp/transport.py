"""Puts the MCP SDK's requests through the outbound guard."""

from collections.abc import AsyncIterator

import aiohttp
import httpx2
from yarl import URL

from builder import limits
from runtime import outbound

REFUSALS = (401, 403, 429, 503)
"""The SDK gives these the same words as a server's crash, after which the outcome would be unknown."""


class NotRun(httpx2.TransportError):
    """The request surely had no effect. Its text can be shown."""


class Guarded(httpx2.AsyncBaseTransport):
    def __init__(self, url: str, *, private: bool, once: bool) -> None:
        self.origin, self.private, self.once = URL(url).origin(), private, once

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url, body = URL(str(request.url), encoded=True), await request.aread()
        client = outbound.session(private=self.private and url.origin() == self.origin, once=self.once)
        headers = {
            name: value for name, value in request.headers.items() if name not in ("accept-encoding", "connection")
        }
        try:
            response = await client.request(request.method, url, headers=headers, data=body, allow_redirects=False)
        except aiohttp.ClientConnectorError as error:
            raise NotRun(outbound.cause_of(error)) from None
        except aiohttp.ClientError:
            raise httpx2.ReadError("the connection broke") from None
        if response.status in REFUSALS:
            response.release()
            raise NotRun(f"it answered with HTTP status {response.status}")
        # The protocol says 404 for a session that the server has forgotten, but many servers say 400.
        status = 404 if response.status == 400 and "mcp-session-id" in headers else response.status
        kept = [(name, value) for name, value in response.raw_headers if name.lower() != b"content-encoding"]
        return httpx2.Response(status, headers=kept, stream=Body(response))


class Body(httpx2.AsyncByteStream):
    """Already decompressed."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for data in self.response.content.iter_any():
                if self.response.content.total_bytes > limits.FETCH_BYTES:
                    raise httpx2.ReadError(f"it sent more than {limits.FETCH_BYTES // 1_000_000} MB")
                yield data
        except aiohttp.ClientError:
            raise httpx2.ReadError("the connection broke") from None

    async def aclose(self) -> None:
        self.response.release()
