"""Anthropic's Messages API."""

import re
from typing import Any

from runtime.providers import wire
from runtime.providers.anthropic_stream import MessageStream
from runtime.providers.base import Call, Endpoint, Message, OnText, Reply, Request, arguments_of
from runtime.providers.chat_completions import ModelList
from runtime.providers.failures import ModelFailure

Block = dict[str, Any]
VERSION = "2023-06-01"
ANSWER_TOKENS = 32_000
"""The API wants a limit, and thinking counts towards it."""
LOWER_LIMIT = re.compile(r"max_tokens: \d+ > (\d+)")


class Anthropic:
    def __init__(self) -> None:
        self.lower_limits: dict[tuple[str, str], int] = {}

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        model, url, body = (endpoint.url, request.model), f"{root(endpoint)}/messages", body_of(request)
        while True:
            body["max_tokens"] = self.lower_limits.get(model, ANSWER_TOKENS)
            try:
                return await wire.stream(
                    endpoint, url, headers(endpoint), body, request.timeout, MessageStream(), on_text
                )
            except ModelFailure as failure:
                if not (found := LOWER_LIMIT.search(failure.message)) or int(found[1]) >= body["max_tokens"]:
                    raise
                self.lower_limits[model] = int(found[1])

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        url = f"{root(endpoint)}/models?limit=1000"
        return (await wire.fetch(endpoint, url, headers(endpoint), ModelList, seconds)).newest_first


def root(endpoint: Endpoint) -> str:
    return f"{endpoint.url.removesuffix('/v1')}/v1"


def headers(endpoint: Endpoint) -> dict[str, str]:
    return {"anthropic-version": VERSION, **wire.bearer(endpoint.key)}


def body_of(request: Request) -> dict[str, Any]:
    turns: list[dict[str, Any]] = []
    for message in request.messages:
        role = "assistant" if message.role == "assistant" else "user"
        if message.role == "system" or not (blocks := blocks_of(message)):
            continue
        if not turns or turns[-1]["role"] != role:  # The results of parallel calls must share a message.
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    body: dict[str, Any] = {"model": request.model, "messages": turns, "stream": True}
    if system := "\n\n".join(message.content for message in request.messages if message.role == "system").strip():
        body["system"] = system
    if request.tools:
        body["tools"] = [declared(tool["function"]) for tool in request.tools]
    if request.temperature is not None:
        body["temperature"] = min(request.temperature, 1)
    return body


def declared(function: dict[str, Any]) -> Block:
    """The API refuses a choice between schemas at the top. The tool still checks its arguments against it."""
    schema = {key: each for key, each in function.get("parameters", {}).items() if not key.endswith("Of")}
    description = function.get("description", "")
    return {"name": function["name"], "description": description, "input_schema": {"type": "object", **schema}}


def blocks_of(message: Message) -> list[Block]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": plain_id(message.tool_call_id), "content": message.content}]
    uses = [use_of(call) for call in message.tool_calls]
    if message.signed and message.signed.content:  # Each call keeps its place, but as it was mended since.
        return [uses.pop(0) if block.get("type") == "tool_use" else block for block in message.signed.content]
    # Blank text is refused, and so is a conversation that does not begin and end with the user.
    text = message.content if message.content.strip() else "(empty)" if message.role == "user" else ""
    return [{"type": "text", "text": text}, *uses] if text else uses


def use_of(call: Call) -> Block:
    name, arguments = call.function.name, arguments_of(call.function.arguments)
    return {"type": "tool_use", "id": plain_id(call.id), "name": name, "input": arguments}


def plain_id(call_id: str) -> str:
    """Another provider may have made it."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call_id)
