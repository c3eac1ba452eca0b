"""OpenAI's shapes for a turn and for an error."""

import time
from collections.abc import AsyncIterator
from typing import Any

from builder.errors import PlatformError
from runtime.channels import plain
from runtime.channels.exchange import KEEP_ALIVE, KEEP_ALIVE_SECONDS, Exchange, encode, status_of
from runtime.channels.openai import replies
from runtime.channels.openai.parameters import ChatRequest
from runtime.channels.openai.placing import Placing
from runtime.engine.records import Delta, Done, Event, TurnRecord
from runtime.turns.tickets import Reference

ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
SAFE_TO_RETRY = ("rate_limited", "unavailable", "overloaded", "stopping")
"""Waiting may help, and the message was not taken in, or its repeat gets the same turn."""


class OpenAiExchange(Exchange):
    async def refuse(self, error: PlatformError) -> None:
        kind = ERROR_TYPES.get(error.status, "invalid_request_error" if error.status < 500 else "server_error")
        kind = "insufficient_quota" if error.code == "budget_exceeded" else kind
        body = {"error": {**error.body()["error"], "type": kind, "param": getattr(error, "param", None)}}
        if self.streaming:
            return await self.write(b"data: %b\n\n" % encode(body), is_last=True)
        self.headers.append((b"x-should-retry", b"true" if error.code in SAFE_TO_RETRY else b"false"))
        return await self.answer_error(error, body)


class Answer:
    def __init__(self, request: ChatRequest, turn: Reference, placing: Placing) -> None:
        self.request, self.frame, self.note = request, placing.frame, placing.note
        self.cutter = replies.Cutter(request.stop, request.max_completion_tokens or request.max_tokens)
        self.envelope = {
            "id": f"chatcmpl-{turn.conversation_id}-{turn.number}",
            "object": "chat.completion.chunk" if request.stream else "chat.completion",
            "created": int(time.time()),
            "model": request.model,
        }
        self.said = ""
        """The turn's text so far."""
        self.taken = 0
        self.has_text = False

    def take(self, piece: str, *, is_last: bool = False) -> str:
        """What the client gets for a piece of the turn's text."""
        self.said += piece
        framed = self.frame.around(self.said)
        text, self.taken = self.cutter.take(framed[self.taken :], is_last=is_last), len(framed)
        self.has_text = self.has_text or bool(text)
        return text

    def ending(self, record: TurnRecord, piece: str = "") -> str:
        """Raises `PlatformError` for a turn that gave no answer. A question for approval is never cut."""
        if record.error:
            raise PlatformError(record.error.message, code=record.error.code, status=status_of(record))
        if record.status == "cancelled":
            raise PlatformError("The turn was stopped before it ended.", code="cancelled", status=409)
        text, rest = self.take(piece, is_last=True), plain.paragraphs(replies.footer(record), self.note)
        return f"{text}\n\n{rest}" if rest and self.has_text else text + rest

    def whole(self, record: TurnRecord) -> dict[str, Any]:
        message = {"role": "assistant", "content": self.ending(record, record.text), "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": self.cutter.reason}
        return self.envelope | {"choices": [choice], "usage": usage_of(record), "agentplatform": extras_of(record)}

    async def stream(self, exchange: Exchange, batches: AsyncIterator[list[Event]]) -> None:
        """The status waits for the first text, so that most failures are plain HTTP errors."""
        written, first = time.monotonic(), self.chunk({"role": "assistant", "content": ""})
        async for batch in batches:
            piece = "".join(event.text for event in batch if isinstance(event, Delta))
            if batch and isinstance(done := batch[-1], Done):
                body = self.text_chunk(self.ending(done.turn, piece)) + self.last_chunks(done.turn)
                await exchange.write(first + body, is_last=True)
            elif (body := self.text_chunk(self.take(piece))) or time.monotonic() - written > KEEP_ALIVE_SECONDS:
                await exchange.write(first + body or KEEP_ALIVE)
                written, first = time.monotonic(), b""

    def text_chunk(self, text: str) -> bytes:
        return self.chunk({"content": text}) if text else b""

    def chunk(self, delta: dict[str, str], reason: str | None = None, **more: Any) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return b"data: %b\n\n" % encode({**self.envelope, "choices": choices, **more})

    def last_chunks(self, record: TurnRecord) -> bytes:
        options = self.request.stream_options
        usage = self.chunk({}, choices=[], usage=usage_of(record)) if options and options.include_usage else b""
        return self.chunk({}, self.cutter.reason, agentplatform=extras_of(record)) + usage + b"data: [DONE]\n\n"


def usage_of(record: TurnRecord) -> dict[str, int]:
    usage = record.usage
    return {"prompt_tokens": usage.prompt, "completion_tokens": usage.completion, "total_tokens": usage.total}


def extras_of(record: TurnRecord) -> dict[str, Any]:
    names = ("conversation", "number", "status", "agent", "approvals", "quick_replies", "sources")
    return {name: getattr(record, name) for name in names}
