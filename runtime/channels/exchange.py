"""One HTTP request and its answer, straight on ASGI.

Django's middleware costs nearly as much as the rest of a turn and holds a thread for each open stream, so the
endpoints that run turns go around it. They keep its request object, and with it the host and CSRF checks.
"""

import asyncio
import io
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
from django.core.handlers.asgi import ASGIRequest

from builder import limits
from builder.errors import PlatformError, TooLarge
from builder.spec.base import suggestion
from runtime.engine.records import Done, Event, TurnRecord

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

KEEP_ALIVE_SECONDS = 15
KEEP_ALIVE = b": waiting\n\n"
ALWAYS = [(b"cache-control", b"no-store, no-transform"), (b"x-content-type-options", b"nosniff")]
STREAM = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]
WITH_STATUS = {401: [(b"www-authenticate", b"Bearer")], 429: [(b"retry-after", b"60")], 503: [(b"retry-after", b"2")]}
KINDS = {"str": "text", "int": "a whole number", "bool": "true or false", "array": "a list", "object": "a JSON object"}
encode = msgspec.json.Encoder().encode


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope, self.receive, self.send = scope, receive, send
        self.headers = [*ALWAYS]
        self.streaming = False

    @cached_property
    def request(self) -> ASGIRequest:
        """A message that is refused for overload does without it."""
        return ASGIRequest(self.scope, io.BytesIO())

    async def read[Body: msgspec.Struct](self, kind: type[Body]) -> Body:
        return decoded(await self.body(), kind)

    async def body(self) -> bytes:
        body = bytearray()
        while True:
            message = await self.receive()
            body += message.get("body", b"")
            if len(body) > limits.REQUEST_BYTES:
                raise TooLarge(f"A request may be at most {limits.REQUEST_BYTES:,} bytes.")
            if not message.get("more_body"):
                return bytes(body)

    async def check_connected(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                if (await self.receive())["type"] == "http.disconnect":
                    raise PlatformError("The client has closed the connection.")

    async def answer(self, status: int, content: Any) -> None:
        body = encode(content)
        headers = [*self.headers, (b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await self.send({"type": "http.response.start", "status": status, "headers": headers})
        await self.send({"type": "http.response.body", "body": body})

    async def refuse(self, error: PlatformError) -> None:
        if self.streaming:
            await self.send({"type": "http.response.body"})
            return
        await self.answer_error(error, error.body())

    async def answer_error(self, error: PlatformError, content: Any) -> None:
        self.headers += WITH_STATUS.get(error.status, [])
        await self.answer(error.status, content)

    async def stream(self, batches: AsyncIterator[list[Event]]) -> None:
        written = time.monotonic()
        await self.begin_stream()
        async for batch in batches:
            if batch or time.monotonic() - written > KEEP_ALIVE_SECONDS:
                body = b"".join(b"data: %b\n\n" % encode(event) for event in batch) or KEEP_ALIVE
                await self.write(body, is_last=bool(batch) and isinstance(batch[-1], Done))
                written = time.monotonic()

    async def begin_stream(self) -> None:
        self.streaming = True
        await self.send({"type": "http.response.start", "status": 200, "headers": [*self.headers, *STREAM]})

    async def write(self, events: bytes, *, is_last: bool = False) -> None:
        if not self.streaming:
            await self.begin_stream()
        await self.send({"type": "http.response.body", "body": events, "more_body": not is_last})


def status_of(record: TurnRecord) -> int:
    if not record.error:
        return 200
    statuses = {"model_timeout": 504, "conversation_ended": 410, "budget_exceeded": 429, "internal_error": 500}
    return statuses.get(record.error.code, 502)


def decoded[Body](body: bytes, kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(body or b"{}", type=kind)
    except msgspec.ValidationError as error:
        raise PlatformError(explained(str(error), kind)) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise PlatformError(f"The body must be a JSON object: {error}", code="parse_error") from None


def explained(cause: str, kind: Any) -> str:
    """Msgspec's complaint in the words of the rest of the API."""
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.S):
        return f"{found[1][:200]}: unknown key. {suggestion(found[1], kind.__struct_fields__)}"
    cause, _, path = cause.removesuffix("`").partition(" - at `$.")
    if found := re.match(r"Object missing required field `(\w+)", cause):
        return f"{path}.{found[1]}: is required".removeprefix(".")
    if found := re.match(r"Expected `(.+?)`(?:, got .*)?(.*)", cause):
        kinds = " or ".join(KINDS.get(name, name) for name in found[1].split(" | ") if name != "null")
        cause = f"must be {kinds}{found[2].replace('of length <=', 'no longer than').replace('>=', 'of at least')}"
    elif cause.startswith("Invalid enum value"):
        cause = f"must be {' or '.join(choices_at(path, kind))}"
    return f"{path}: {cause}" if path else f"The body {cause}."


def choices_at(path: str, kind: Any) -> list[str]:
    for name in re.findall(r"[a-z_]+", path):
        kind = get_type_hints(kind)[name]
        kind = get_args(kind)[0] if get_origin(kind) is list else kind
    return [f'"{choice}"' for choice in get_args(kind)]
