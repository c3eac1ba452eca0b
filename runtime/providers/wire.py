"""HTTP to a provider, through the outbound guard. Everything here raises `ModelFailure`."""

from abc import ABC, abstractmethod
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from builder import limits
from builder.addresses import origin_of
from runtime import outbound
from runtime.providers.base import Endpoint, OnText, Reply
from runtime.providers.failures import ModelFailure, network_failures, refusal

ERROR_BYTES = 20_000
DOCUMENT_BYTES = 10_000_000


class Decoder(ABC):
    """Reads an answer that arrives line by line."""

    def __init__(self) -> None:
        self.rest = bytearray()
        self.received = 0
        self.texts: list[str] = []

    @abstractmethod
    def read_lines(self, lines: list[bytearray]) -> None: ...

    @abstractmethod
    def reply(self) -> Reply: ...

    def feed(self, data: bytes) -> str:
        """Take bytes as they arrive, and return the text that they complete."""
        self.received += len(data)
        if self.received > limits.MODEL_REPLY_BYTES:
            raise ModelFailure(f"its answer is longer than {limits.MODEL_REPLY_BYTES // 10**6} MB")
        self.rest += data
        known = len(self.texts)
        if b"\n" in data:
            *lines, self.rest = self.rest.split(b"\n")
            self.read_lines(lines)
        return "".join(self.texts[known:])

    def close(self) -> str:
        """The text still held, in a last line with no end."""
        return self.feed(b"\n")


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def with_path(url: str, path: str) -> str:
    """People give a service's address with or without the path of its API."""
    return url if URL(url).path.strip("/") else url + path


async def send(
    endpoint: Endpoint, url: str, headers: dict[str, str], body: bytes | None, seconds: float
) -> aiohttp.ClientResponse:
    """POST the body, or GET if there is none. Only the connection's own origin may be private."""
    private = endpoint.private and origin_of(url) == origin_of(endpoint.url)
    with network_failures(seconds):
        response = await outbound.session(private=private).request(
            "POST" if body else "GET",
            url,
            data=body,
            headers={"Content-Type": "application/json", **headers},
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(connect=seconds, sock_read=seconds),
        )
        if response.status != 200:
            async with response:
                raise refusal(response.status, await outbound.read(response, ERROR_BYTES), response.headers)
    return response


async def fetch[T](
    endpoint: Endpoint, url: str, headers: dict[str, str], kind: type[T], seconds: float, body: bytes | None = None
) -> T:
    with network_failures(seconds):
        async with await send(endpoint, url, headers, body, seconds) as response:
            document = await outbound.read(response, DOCUMENT_BYTES)
    try:
        return msgspec.json.decode(document, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ModelFailure(f"{url} does not answer as this provider does. Check the address") from error


async def stream(
    endpoint: Endpoint, url: str, headers: dict[str, str], body: Any, seconds: float, decoder: Decoder, on_text: OnText
) -> Reply:
    with network_failures(seconds):
        async with await send(endpoint, url, headers, msgspec.json.encode(body), seconds) as response:
            async for data in response.content.iter_any():
                if text := decoder.feed(data):
                    on_text(text)
    if text := decoder.close():
        on_text(text)
    return decoder.reply()
