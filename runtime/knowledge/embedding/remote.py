"""A provider's embeddings, by OpenAI's protocol."""

import asyncio
import pkgutil

import msgspec
from msgspec import Struct

from builder.registry import PROVIDERS
from runtime.knowledge import loop
from runtime.knowledge.models import WITH_EMBEDDINGS
from runtime.providers import ollama, wire
from runtime.providers.base import Endpoint
from runtime.providers.chat_completions import ChatCompletions
from runtime.providers.failures import ModelFailure, network_failures


class Embedded(Struct):
    embedding: list[float]
    index: int = 0  # Google leaves a zero out.


class Embeddings(Struct):
    data: list[Embedded]


class Ollama(ChatCompletions):
    def root(self, endpoint: Endpoint) -> str:
        return f"{ollama.root(endpoint)}/v1"


def embed(endpoint: Endpoint, model: str, texts: list[str], seconds: float) -> list[list[float]]:
    """Raises `ModelFailure`."""
    if endpoint.provider not in WITH_EMBEDDINGS:
        raise ModelFailure(f'the provider of the connection "{endpoint.name}" has no embeddings')
    kind = Ollama if endpoint.provider == "ollama" else pkgutil.resolve_name(PROVIDERS[endpoint.provider].path)
    answer = loop.wait_for(request(kind(), endpoint, msgspec.json.encode({"model": model, "input": texts}), seconds))
    rows = [each.embedding for each in sorted(answer.data, key=lambda each: each.index)]
    if len(rows) != len(texts) or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        raise ModelFailure("it does not answer with one vector for each text")
    return rows


async def request(provider: ChatCompletions, endpoint: Endpoint, body: bytes, seconds: float) -> Embeddings:
    with network_failures(seconds):
        async with asyncio.timeout(seconds):
            url, headers = f"{provider.root(endpoint)}/embeddings", await provider.headers(endpoint, seconds)
            return await wire.fetch(endpoint, url, headers, Embeddings, seconds, body)
