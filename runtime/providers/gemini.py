"""Gemini, by Google's Chat Completions endpoint."""

import dataclasses
import re
from typing import Any

from msgspec.structs import replace

from runtime.providers import wire
from runtime.providers.base import Endpoint, Message, OnText, Reply, Request
from runtime.providers.chat_completions import ChatCompletions
from runtime.providers.gemini_tools import GeminiTools

NOT_FOR_CHAT = re.compile(r"^(?!gem(ini|ma))|embedding|tts|image|audio|live|transcribe|robotics|banana")
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Gemini(ChatCompletions):
    PUBLISHER = ""

    def root(self, endpoint: Endpoint) -> str:
        return wire.with_path(endpoint.url, "/v1beta/openai")

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        tools, model = GeminiTools(request.tools), request.model.removeprefix("models/")
        adapted = dataclasses.replace(
            request,
            model=model if "/" in model else self.PUBLISHER + model,
            messages=[for_gemini(message, tools) for message in request.messages],
            tools=tools.declarations,
        )
        reply = await super().stream(endpoint, adapted, on_text)
        for call in reply.message.tool_calls:
            call.function = tools.from_gemini(call.function)
        reply.priced_as = model.removeprefix(self.PUBLISHER)
        return reply

    def with_calls(self, message: Message) -> dict[str, Any]:
        """Gemini refuses an empty text."""
        return {key: value for key, value in super().with_calls(message).items() if value}

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        return for_chat(await super().models(endpoint, seconds))


def for_chat(paths: list[str]) -> list[str]:
    names = (path.rpartition("/")[2] for path in paths)
    return sorted((name for name in names if not NOT_FOR_CHAT.search(name)), key=newest_gemini, reverse=True)


def newest_gemini(name: str) -> float:
    return float(found[1]) if (found := re.match(r"gemini-(\d+(?:\.\d+)?)", name)) else 0


def for_gemini(message: Message, tools: GeminiTools) -> Message:
    """Gemini refuses calls without its signature, unless they say that another model made them."""
    if not message.tool_calls:
        return message
    calls = [replace(call, function=tools.to_gemini(call.function)) for call in message.tool_calls]
    calls[0].extra_content = calls[0].extra_content or UNSIGNED
    return replace(message, tool_calls=calls)
