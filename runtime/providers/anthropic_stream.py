"""Reads a stream of Anthropic's Messages API. The tests hold it to the results of `ChatAnthropic`, which is dearer."""

from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct

from runtime.engine.records import Usage
from runtime.providers.base import Call, Function, Message, Reply, Signed
from runtime.providers.failures import ModelFailure, cut_off, filtered, foreign, in_mid_answer
from runtime.providers.wire import Decoder

STATUS_OF_ERROR = {"invalid_request_error": 400, "billing_error": 402, "rate_limit_error": 429, "overloaded_error": 529}


class Change(Struct, gc=False):
    text: str = ""
    partial_json: str = ""
    thinking: str = ""
    signature: str = ""
    stop_reason: str | None = None


class Start(Struct):
    usage: dict[str, Any] | None = None


class Event(Struct, gc=False):
    type: str
    index: int = 0
    delta: Change | None = None
    content_block: dict[str, Any] | None = None
    message: Start | None = None
    usage: dict[str, Any] | None = None
    error: dict[str, Any] | None = None


decode = msgspec.json.Decoder(Event).decode


class MessageStream(Decoder):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: dict[int, dict[str, Any]] = {}
        self.pieces: defaultdict[int, list[str]] = defaultdict(list)
        self.counts: defaultdict[str, int] = defaultdict(int)
        self.stop_reason = ""

    def read_lines(self, lines: list[bytearray]) -> None:
        for line in lines:
            if not line.startswith(b"data:"):
                continue
            try:
                event = decode(line[5:])
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise foreign("Anthropic", error) from error
            if (change := event.delta) and change.text:
                self.texts.append(change.text)
                self.pieces[event.index].append(change.text)
            elif event.error:
                raise in_mid_answer(line[5:], STATUS_OF_ERROR.get(str(event.error.get("type")), 500))
            else:
                self.read(event)

    def read(self, event: Event) -> None:
        if block := event.content_block:
            self.blocks[event.index] = block
        if change := event.delta:
            self.stop_reason = change.stop_reason or self.stop_reason
            if piece := change.partial_json or change.thinking:
                self.pieces[event.index].append(piece)
            if change.signature and (block := self.blocks.get(event.index)):
                block["signature"] = block.get("signature", "") + change.signature
        if counts := event.usage or (event.message and event.message.usage):  # Each is the count so far.
            self.counts.update((name, count) for name, count in counts.items() if isinstance(count, int))

    def reply(self) -> Reply:
        if not self.stop_reason:
            raise cut_off()
        if self.stop_reason == "refusal":
            raise filtered()
        if self.stop_reason == "model_context_window_exceeded" and not self.texts:
            raise ModelFailure("its context window was full before it could answer", "model_context")
        message = Message("assistant", "".join(self.texts))
        for index, block in self.blocks.items():
            whole = "".join(self.pieces[index])
            if (kind := block.get("type")) == "tool_use":
                message.tool_calls.append(Call(str(block.get("id", "")), Function(str(block.get("name", "")), whole)))
            elif kind in ("text", "thinking"):
                block[kind] = whole
        blocks = [block for block in self.blocks.values() if block.get("text", "not text").strip()]
        if any(block.get("type") in ("thinking", "redacted_thinking") for block in blocks):
            message.signed = Signed(blocks)
        read, written = self.counts["cache_read_input_tokens"], self.counts["cache_creation_input_tokens"]
        prompt, completion = self.counts["input_tokens"] + read + written, self.counts["output_tokens"]
        return Reply(message, Usage(prompt, completion, prompt + completion), read, written)
