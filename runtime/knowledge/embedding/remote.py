"""A provider's embeddings, by OpenAI's protocol."""

import asyncio
import pkgutil

import msgspec
from msgspec import Struct

from builder.registry import PROVIDERS
from runtime.engine.records import Spent, Usage
from runtime.knowledge import loop
from runtime.knowledge.models import WITH_EMBEDDINGS
from runtime.providers import ollama, prices, wire
from runtime.providers.base import Endpoint, Message, Reply
from runtime.providers.chat_completions import ChatCompletions
from runtime.providers.failures import ModelFailure, network_failures


class Embedded(Struct):
    embedding: list[float]
    index: int = 0  # Google leaves a zero out.


class Counted(Struct):
    prompt_tokens: int | None = None


class Embeddings(Struct):
    data: list[Embedded]
    usage: Counted | None = None


class Ollama(ChatCompletions):
    def root(self, endpoint: Endpoint) -> str:
        return f"{ollama.root(endpoint)}/v1"


def embed(endpoint: Endpoint, model: str, texts: list[str], seconds: float) -> tuple[list[list[float]], Spent]:
    """The vectors, and what they cost. Raises `ModelFailure`."""
    if endpoint.provider not in WITH_EMBEDDINGS:
        raise ModelFailure(f'the provider of the connection "{endpoint.name}" has no embeddings')
    kind = Ollama if endpoint.provider == "ollama" else pkgutil.resolve_name(PROVIDERS[endpoint.provider].path)
    answer = loop.wait_for(request(kind(), endpoint, msgspec.json.encode({"model": model, "input": texts}), seconds))
    rows = [each.embedding for each in sorted(answer.data, key=lambda each: each.index)]
    if len(rows) != len(texts) or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        raise ModelFailure("it does not answer with one vector for each text")
    tokens = (answer.usage and answer.usage.prompt_tokens) or sum(map(len, texts)) // 4 + 1
    cost = loop.wait_for(prices.cost(endpoint, model, Reply(Message("assistant", ""), Usage(tokens, 0, tokens))))
    return rows, Spent().plus(tokens, cost)


async def request(provider: ChatCompletions, endpoint: Endpoint, body: bytes, seconds: float) -> Embeddings:
    with network_failures(seconds):
        async with asyncio.timeout(seconds):
            url, headers = f"{provider.root(endpoint)}/embeddings", await provider.headers(endpoint, seconds)
            return await wire.fetch(endpoint, url, headers, Embeddings, seconds, body)
