"""Reads a Chat Completions stream.

`ChatOpenAI.astream` builds several objects a token, which costs more than all the rest of a turn. The tests hold this
decoder to the same results.
"""

from typing import Any

import msgspec
from msgspec import Struct

from runtime.engine.records import Usage
from runtime.providers.base import Call, Function, Message, Reply, Signed
from runtime.providers.failures import ModelFailure, cut_off, filtered, foreign, in_mid_answer
from runtime.providers.wire import Decoder


class FunctionPiece(Struct, gc=False):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallPiece(Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: FunctionPiece | None = None
    extra_content: Any = None


class Part(Struct, gc=False):
    text: str = ""


class Piece(Struct, gc=False):
    content: str | list[Part] | None = None
    reasoning_content: str | None = None
    refusal: str | None = None
    tool_calls: list[CallPiece] | None = None


class Choice(Struct, gc=False):
    delta: Piece | None = None
    message: Piece | None = None
    finish_reason: str | None = None


class Details(Struct, gc=False):
    cached_tokens: int | None = None


class Counts(Struct, gc=False):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: Details | None = None


class Chunk(Struct, gc=False):
    choices: list[Choice] | None = None
    usage: Counts | None = None
    model: str | None = None
    error: Any = None


decode = msgspec.json.Decoder(Chunk).decode


class ChatStream(Decoder):
    def __init__(self) -> None:
        super().__init__()
        self.other_lines: list[bytearray] = []
        self.thoughts: list[str] = []
        self.calls: list[Call] = []
        self.open_calls: dict[int | None, Call] = {}
        self.counts = Counts()
        self.finish_reason = self.model = ""

    def read_lines(self, lines: list[bytearray]) -> None:
        for line in lines:
            if line.startswith(b"data:"):
                self.read(line[5:])
            elif line and not self.texts:
                self.other_lines.append(line)

    def close(self) -> str:
        """The text still held: a last line with no end, or a whole answer from a server that does not stream."""
        text = super().close()
        if self.finish_reason or self.texts or self.calls:
            return text
        if (whole := b"".join(self.other_lines).strip()) and not whole.startswith(b":"):
            self.read(whole)
        return "".join(self.texts)

    def read(self, payload: bytes | bytearray) -> None:
        try:
            chunk = decode(payload)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            if payload.strip() not in (b"[DONE]", b""):
                raise foreign("OpenAI", error) from error
            self.finish_reason = self.finish_reason or ("stop" if payload.strip() else "")
            return
        if chunk.error:
            raise in_mid_answer(payload)
        self.counts = chunk.usage or self.counts  # Some servers repeat it, counting up.
        self.model = chunk.model or self.model
        for choice in chunk.choices or ():
            if choice.finish_reason:
                self.finish_reason = choice.finish_reason
            if not (piece := choice.delta or choice.message):
                continue
            if text := piece.content or piece.refusal:
                self.texts.append(text if isinstance(text, str) else "".join(part.text for part in text))
            if piece.reasoning_content:
                self.thoughts.append(piece.reasoning_content)
            for call in piece.tool_calls or ():
                self.add_call(call)

    def add_call(self, piece: CallPiece) -> None:
        function = piece.function or FunctionPiece()
        call = self.open_calls.get(piece.index)
        if not call or begins_another(call, piece.id, function):
            call = self.open_calls[piece.index] = Call("", Function("", ""))
            self.calls.append(call)
        arguments = function.arguments or ""
        call.id = call.id or piece.id or ""
        call.extra_content = call.extra_content or piece.extra_content
        call.function.name = call.function.name or function.name or ""
        call.function.arguments += arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()

    def reply(self) -> Reply:
        if self.finish_reason in ("", "error"):
            raise cut_off()
        if self.finish_reason.startswith("content_filter"):
            raise filtered()
        if "malformed_function_call" in self.finish_reason.lower():
            raise ModelFailure("it garbled a call to a tool", temporary=True)
        counts, prompt = self.counts, self.counts.prompt_tokens or 0
        # Google bills reasoning as output, but counts it only in the total.
        completion = max(counts.completion_tokens or 0, (counts.total_tokens or 0) - prompt)
        cached = min((counts.prompt_tokens_details or Details()).cached_tokens or 0, prompt)
        message = Message("assistant", "".join(self.texts), self.calls)
        if self.thoughts:  # DeepSeek and Kimi refuse a tool call that comes back without it.
            message.signed = Signed("".join(self.thoughts), lasting=True)
        return Reply(message, Usage(prompt, completion, prompt + completion), cached, priced_as=self.model)


def begins_another(call: Call, call_id: str | None, function: FunctionPiece) -> bool:
    """Servers leave out the index or the id, give every call the same one, or repeat the name in every piece."""
    if not function.name or not call.function.name:
        return False
    if function.name != call.function.name or (call_id and call.id and call_id != call.id):
        return True
    return bool(function.arguments) and is_json(call.function.arguments)


def is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text)
    except msgspec.DecodeError, RecursionError:
        return False
    return True
