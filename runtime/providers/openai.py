"""OpenAI's own service. A few of its models are served only by the Responses API."""

import re

from runtime.providers.base import Endpoint, OnText, Reply, Request
from runtime.providers.chat_completions import ChatCompletions

RESPONSES_ONLY = re.compile(r"^(gpt-5[\d.]*|o\d)-pro|^gpt-5\.6-sol|codex")
RESPONSES_FOR_TOOLS = re.compile(r"^gpt-(5\.[6-9]|[6-9])")
NOT_FOR_CHAT = re.compile(r"embedding|whisper|tts|dall-e|image|audio|realtime|transcribe|moderation|sora|instruct|-002")


class OpenAI(ChatCompletions):
    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        if RESPONSES_ONLY.search(request.model) or (request.tools and RESPONSES_FOR_TOOLS.search(request.model)):
            from runtime.providers import openai_responses  # It takes a second to import.

            return await openai_responses.stream(endpoint, request, on_text)
        return await super().stream(endpoint, request, on_text)

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        return [name for name in await super().models(endpoint, seconds) if not NOT_FOR_CHAT.search(name)]
