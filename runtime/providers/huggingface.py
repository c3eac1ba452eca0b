"""Hugging Face's router, or an endpoint of one's own there."""

from typing import Any

from runtime.providers import wire
from runtime.providers.base import Endpoint, OnText, Reply, Request
from runtime.providers.chat_completions import ChatCompletions
from runtime.providers.failures import ModelFailure

ROUTER = "https://router.huggingface.co/v1"
WHO_AM_I = "https://huggingface.co/api/whoami-v2"


class HuggingFace(ChatCompletions):
    def root(self, endpoint: Endpoint) -> str:
        return wire.with_path(endpoint.url, "/v1")

    async def stream(self, endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
        reply = await super().stream(endpoint, request, on_text)
        reply.priced_as = request.model  # Only this name says which host served it.
        return reply

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        if self.root(endpoint) == ROUTER:  # It lists its models to anybody.
            try:
                await wire.fetch(endpoint, WHO_AM_I, wire.bearer(endpoint.key), dict[str, Any], seconds)
            except ModelFailure as failure:
                if failure.code == "model_auth":  # Any other, such as its tight rate limit, says nothing of the token.
                    raise
        return await super().models(endpoint, seconds)
