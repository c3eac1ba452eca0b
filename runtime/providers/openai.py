"""OpenAI's own service. A few of its models are served only by the Responses API."""

import re

from runtime.providers import wire
from runtime.providers.base import Endpoint, OnText, Reply, Request
from runtime.providers.chat_completions import ChatCompletions
from runtime.providers.failures import ModelFailure
from runtime.providers.openai_responses import ResponseStream, body_of

RESPONSES_ONLY = re.compile(r"^(gpt-5[\d.]*|o\d)-pro|^gpt-5\.6-sol|codex")
RESPONSES_FOR_TOOLS = re.compile(r"^gpt-(5\.[6-9]|[6-9])")
POINTS_TO_RESPONSES = re.compile(r"v1/responses|responses api|chatCompletion operation does not work", re.I)
NOT_FOR_CHAT = re.compile(r"embedding|whisper|tts|dall-e|image|audio|realtime|transcribe|moderation|sora|instruct|-002")


class OpenAI(ChatCompletions):
    def __init__(self) -> None:
        super().__init__()
        self.sent_to_responses: set[tuple[str, str]] = set()
        """Models whose name does not show it, but whose refusal did."""

    def root(self, endpoint: Endpoint) -> str:
        return wire.with_path(endpoint.url, "/v1")

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        name = request.model
        by_name = RESPONSES_ONLY.search(name) or (request.tools and RESPONSES_FOR_TOOLS.search(name))
        if not by_name and (endpoint.url, name) not in self.sent_to_responses:
            try:
                return await super().stream(endpoint, request, on_text)
            except ModelFailure as failure:
                if failure.temporary or not POINTS_TO_RESPONSES.search(failure.message):
                    raise
                self.sent_to_responses.add((endpoint.url, name))
        url, headers = f"{self.root(endpoint)}/responses", await self.headers(endpoint, request.timeout)
        return await wire.stream(endpoint, url, headers, body_of(request), request.timeout, ResponseStream(), on_text)

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        return [name for name in await super().models(endpoint, seconds) if not NOT_FOR_CHAT.search(name)]
