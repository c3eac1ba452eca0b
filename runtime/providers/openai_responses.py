"""OpenAI's Responses API. Nothing is stored there, so reasoning travels with the messages."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from runtime.engine.records import Usage
from runtime.providers.base import Call, Function, Message, Reply, Request, Signed
from runtime.providers.failures import cut_off, filtered, foreign, in_mid_answer
from runtime.providers.wire import Decoder

Item = dict[str, Any]


def body_of(request: Request) -> dict[str, Any]:
    items = [item for message in request.messages for item in items_of(message)]
    body: dict[str, Any] = {"model": request.model, "input": items, "stream": True}
    if request.tools:  # Unless told otherwise, this API makes every optional parameter a required one.
        body["tools"] = [{"type": "function", **tool["function"], "strict": False} for tool in request.tools]
    if request.temperature is not None and not request.model.startswith("gpt-5"):  # Those refuse it.
        body["temperature"] = request.temperature
    return body | {"store": False, "include": ["reasoning.encrypted_content"]}


def items_of(message: Message) -> Iterator[Item]:
    calls = {
        call.id: {"type": "function_call", "call_id": call.id, **msgspec.structs.asdict(call.function)}
        for call in message.tool_calls
    }
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}
    elif message.signed and message.signed.content:  # Each call keeps its place, but as it was mended since.
        yield from (item | calls.get(item.get("call_id"), {}) for item in message.signed.content)
    else:
        yield from [{"role": message.role, "content": message.content}] if message.content else []
        yield from calls.values()


class Details(Struct):
    cached_tokens: int = 0
    reason: str | None = None


class Counts(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: Details | None = None


class Response(Struct):
    model: str = ""
    usage: Counts | None = None
    incomplete_details: Details | None = None
    error: dict[str, Any] | None = None


class Event(Struct, gc=False):
    type: str
    delta: Any = None
    item: Item | None = None
    response: Response | None = None


decode = msgspec.json.Decoder(Event).decode


class ResponseStream(Decoder):
    """The tests hold it to the results of `ChatOpenAI`, which is dearer."""

    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.end: Response | None = None

    def read_lines(self, lines: list[bytearray]) -> None:
        for line in lines:
            if not line.startswith(b"data:") or line[5:].strip() == b"[DONE]":
                continue
            try:
                event = decode(line[5:])
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise foreign("OpenAI", error) from error
            match event.type:
                case "response.output_text.delta" | "response.refusal.delta":
                    self.texts.append(str(event.delta or ""))
                case "response.output_item.done" if event.item:
                    self.items.append(event.item)
                case "response.completed" | "response.incomplete":
                    self.end = event.response
                case "response.failed":
                    raise in_mid_answer(msgspec.json.encode({"error": event.response and event.response.error}))
                case "error":
                    raise in_mid_answer(line[5:])

    def reply(self) -> Reply:
        if not (end := self.end):
            raise cut_off()
        if end.incomplete_details and end.incomplete_details.reason == "content_filter":
            raise filtered()
        calls = [
            Call(str(item.get("call_id", "")), Function(str(item.get("name", "")), str(item.get("arguments", ""))))
            for item in self.items
            if item.get("type") == "function_call"
        ]
        counts = end.usage or Counts()
        usage = Usage(counts.input_tokens, counts.output_tokens, counts.input_tokens + counts.output_tokens)
        message = Message("assistant", "".join(self.texts), calls, signed=Signed(self.items))
        return Reply(message, usage, (counts.input_tokens_details or Details()).cached_tokens, priced_as=end.model)
