"""Ollama's own API.

Its Chat Completions endpoint cannot set the context size, and its Python client drops nested tool parameters.
"""

from typing import Any

import msgspec
from msgspec import Struct

from runtime.engine.records import Usage
from runtime.providers import wire
from runtime.providers.base import (
    Call,
    Endpoint,
    Function,
    Message,
    OnText,
    Reply,
    Request,
    arguments_of,
    estimated_tokens,
)
from runtime.providers.failures import ModelFailure, cut_off, foreign, in_mid_answer


class Wanted(Struct):
    name: str
    arguments: Any = None


class ToolCall(Struct):
    function: Wanted
    id: str = ""


class Piece(Struct, gc=False):
    content: str = ""
    tool_calls: list[ToolCall] | None = None


class Chunk(Struct, gc=False):
    message: Piece | None = None
    done: bool = False
    prompt_eval_count: int = 0
    eval_count: int = 0
    error: Any = None


class Tag(Struct):
    name: str


class Tags(Struct):
    models: list[Tag] | None


decode = msgspec.json.Decoder(Chunk).decode


class Ollama:
    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        options: dict[str, float] = {"num_ctx": int(endpoint.option("context_size"))}
        # A server older than 0.12.6 ignores `truncate`, and drops messages without a word.
        if estimated_tokens(request.messages) > options["num_ctx"]:
            cause = f"the messages are longer than the connection's context size, {options['num_ctx']:,} tokens"
            raise ModelFailure(cause, "model_context")
        if request.temperature is not None:
            options["temperature"] = request.temperature
        names = {call.id: call.function.name for message in request.messages for call in message.tool_calls}
        messages = [for_ollama(message, names) for message in request.messages]
        body = {"model": request.model, "messages": messages, "stream": True, "truncate": False, "options": options}
        body |= {"tools": request.tools} if request.tools else {}
        url, headers = f"{root(endpoint)}/api/chat", wire.bearer(endpoint.key)
        return await wire.stream(endpoint, url, headers, body, request.timeout, OllamaStream(), on_text)

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        tags = await wire.fetch(endpoint, f"{root(endpoint)}/api/tags", wire.bearer(endpoint.key), Tags, seconds)
        return [tag.name for tag in tags.models or () if "embed" not in tag.name]


def root(endpoint: Endpoint) -> str:
    return endpoint.url.removesuffix("/v1").removesuffix("/api")


def for_ollama(message: Message, tool_names: dict[str, str]) -> dict[str, Any]:
    plain: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        plain |= {"tool_call_id": message.tool_call_id, "tool_name": tool_names.get(message.tool_call_id, "")}
    if calls := message.tool_calls:
        plain["tool_calls"] = [
            ToolCall(Wanted(c.function.name, arguments_of(c.function.arguments)), c.id) for c in calls
        ]
    return plain


class OllamaStream(wire.Decoder):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.usage: Usage | None = None

    def read_lines(self, lines: list[bytearray]) -> None:
        for line in filter(bytearray.strip, lines):
            try:
                chunk = decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise foreign("Ollama", error) from error
            if chunk.error:
                raise in_mid_answer(line)
            if chunk.done:
                self.usage = Usage(
                    chunk.prompt_eval_count, chunk.eval_count, chunk.prompt_eval_count + chunk.eval_count
                )
            if piece := chunk.message:
                if piece.content:
                    self.texts.append(piece.content)
                for call in piece.tool_calls or ():
                    arguments = msgspec.json.encode(call.function.arguments or {}).decode()
                    self.calls.append(Call(call.id, Function(call.function.name, arguments)))

    def reply(self) -> Reply:
        if not self.usage:
            raise cut_off()
        return Reply(Message("assistant", "".join(self.texts), self.calls), self.usage)
