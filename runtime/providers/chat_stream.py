"""Reads a Chat Completions stream.

`ChatOpenAI.astream` builds several objects a token, which costs more than all the rest of a turn. The tests hold this
decoder to the same results.
"""

from typing import Any

import msgspec
from msgspec import Struct

from builder import limits
from runtime.engine.records import Usage
from runtime.providers.base import Call, Function, Message, Reply
from runtime.providers.failures import ModelFailure, refusal


class FunctionPiece(Struct, gc=False):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallPiece(Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: FunctionPiece | None = None
    extra_content: Any = None


class Piece(Struct, gc=False):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[CallPiece] | None = None


class Choice(Struct, gc=False):
    delta: Piece | None = None
    message: Piece | None = None
    finish_reason: str | None = None


class Counts(Struct, gc=False):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Chunk(Struct, gc=False):
    choices: list[Choice] | None = None
    usage: Counts | None = None
    error: Any = None


decode = msgspec.json.Decoder(Chunk).decode


class ChatStream:
    def __init__(self) -> None:
        self.rest = b""
        self.other_lines: list[bytes] = []
        self.received = 0
        self.texts: list[str] = []
        self.calls: list[Call] = []
        self.open_calls: dict[int | None, Call] = {}
        self.usage = Usage()
        self.finish_reason = ""

    def feed(self, data: bytes) -> str:
        """Take bytes as they arrive, and return the text that they complete."""
        self.received += len(data)
        if self.received > limits.MODEL_REPLY_BYTES:
            raise ModelFailure("its answer is too long")
        known = len(self.texts)
        *lines, self.rest = (self.rest + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self.read(line[5:])
            elif line and not self.texts:
                self.other_lines.append(line)
        return "".join(self.texts[known:])

    def close(self) -> str:
        """The text still held: a last line with no end, or a whole answer from a server that does not stream."""
        text = self.feed(b"\n")
        if self.finish_reason or self.texts or self.calls:
            return text
        if (whole := b"".join(self.other_lines).strip()) and not whole.startswith(b":"):
            self.read(whole)
        return "".join(self.texts)

    def read(self, payload: bytes) -> None:
        try:
            chunk = decode(payload)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if payload.strip() not in (b"[DONE]", b""):
                raise ModelFailure(f"its answer is not in OpenAI's format ({error}). Is the address right?") from error
            self.finish_reason = self.finish_reason or ("stop" if payload.strip() else "")
            return
        if chunk.error:
            raise refusal(500, payload, {})
        if counts := chunk.usage:  # Some servers repeat it, counting up.
            prompt, completion = counts.prompt_tokens or 0, counts.completion_tokens or 0
            self.usage = Usage(prompt, completion, prompt + completion)
        for choice in chunk.choices or ():
            if choice.finish_reason:
                self.finish_reason = choice.finish_reason
            if not (piece := choice.delta or choice.message):
                continue
            if text := piece.content or piece.refusal:
                self.texts.append(text if isinstance(text, str) else "".join(part.get("text", "") for part in text))
            for call in piece.tool_calls or ():
                self.add_call(call)

    def add_call(self, piece: CallPiece) -> None:
        """Servers leave out the index or the id, or give every call the same one."""
        function = piece.function or FunctionPiece()
        call = self.open_calls.get(piece.index)
        if call and piece.id and call.id and piece.id != call.id and function.name:
            call = None
        if call and function.name and call.function.name and is_json(call.function.arguments) and function.arguments:
            call = None
        if not call:
            call = self.open_calls[piece.index] = Call("", Function("", ""))
            self.calls.append(call)
        arguments = function.arguments or ""
        call.id = call.id or piece.id or ""
        call.extra_content = call.extra_content or piece.extra_content
        call.function.name = call.function.name or function.name or ""
        call.function.arguments += arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()

    def reply(self) -> Reply:
        if not self.finish_reason:
            raise ModelFailure("the stream ended before the answer was complete", temporary=True)
        if self.finish_reason == "content_filter":
            raise ModelFailure("its content filter stopped the answer", "model_filtered")
        return Reply(Message("assistant", "".join(self.texts), self.calls), self.usage)


def is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text)
    except msgspec.DecodeError:
        return False
    return True
