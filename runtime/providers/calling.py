"""One call to a model, whatever its provider: retries, refused parameters, and a reply that is safe to store."""

import asyncio
import pkgutil
import random
import uuid
from functools import cache

from builder import limits
from builder.registry import PROVIDERS
from runtime.engine.records import HIDDEN, Usage
from runtime.providers.base import Endpoint, Message, OnText, Provider, Reply, Request
from runtime.providers.failures import ModelFailure
from runtime.providers.thinking import ThinkingFilter, without_thinking

FIRST_BACKOFF_SECONDS = 0.4
LONGEST_WAIT_SECONDS = 20
refuses_temperature: set[tuple[str, str]] = set()


@cache
def provider(name: str) -> Provider:
    instance: Provider = pkgutil.resolve_name(PROVIDERS[name].path)()
    return instance


async def list_models(endpoint: Endpoint, seconds: float) -> list[str]:
    try:
        async with asyncio.timeout(2 * seconds):
            return await provider(endpoint.provider).models(endpoint, seconds)
    except TimeoutError as error:
        raise ModelFailure("it answers too slowly", "model_timeout") from error
    except ModelFailure as failure:
        raise ModelFailure(without_key(failure.message, endpoint), failure.code) from None


async def call(endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
    """Raises `ModelFailure`, naming the connection, its address and the cause."""
    try:
        async with asyncio.timeout(limits.MODEL_CALL_SECONDS):
            return tidy(await persist(endpoint, request, on_text), request)
    except TimeoutError:
        failure = ModelFailure(f"it was still answering after {limits.MODEL_CALL_SECONDS} s", "model_timeout")
    except ModelFailure as error:
        failure = error
    cause = without_key(failure.message, endpoint).rstrip(".")
    where = f'The model "{request.model}" on the connection "{endpoint.name}" ({endpoint.url})'
    raise ModelFailure(f"{where} failed: {cause}.", failure.code, temporary=failure.temporary)


async def persist(endpoint: Endpoint, request: Request, on_text: OnText) -> Reply:
    """Try again after a temporary failure, unless the user has seen a part of the answer."""
    thinking, model, attempt = ThinkingFilter(), (endpoint.url, request.model), 1

    def show(piece: str) -> None:
        if text := thinking.feed(piece):
            on_text(text)

    while True:
        if model in refuses_temperature:
            request.temperature = None
        try:
            return await provider(endpoint.provider).stream(endpoint, request, show)
        except ModelFailure as failure:
            if thinking.passing:
                raise
            thinking = ThinkingFilter()
            if request.temperature is not None and is_about_temperature(failure):
                refuses_temperature.add(model)
                continue
            if not failure.temporary or attempt == limits.MODEL_ATTEMPTS or failure.wait > LONGEST_WAIT_SECONDS:
                raise
            await asyncio.sleep(failure.wait + FIRST_BACKOFF_SECONDS * 2**attempt * random.uniform(0.25, 0.75))
            attempt += 1


def is_about_temperature(failure: ModelFailure) -> bool:
    """Whether the model takes none at all. One that is merely out of range is the builder's to fix."""
    said = failure.message.lower()
    return "temperature" in said and any(word in said for word in ("support", "deprecated", "allowed", "permitted"))


def tidy(reply: Reply, request: Request) -> Reply:
    message, ids = reply.message, {""}
    if not reply.usage.total:  # About four characters make a token. A guess keeps budgets from being passed unseen.
        prompt, completion = (sum(map(size, each)) // 4 + 1 for each in (request.messages, [message]))
        reply.usage = Usage(prompt, completion, prompt + completion)
    message.content = without_thinking(message.content)
    for tool_call in message.tool_calls:
        if tool_call.id in ids:
            tool_call.id = f"call_{uuid.uuid4().hex[:24]}"
        ids.add(tool_call.id)
        tool_call.function.arguments = tool_call.function.arguments.strip() or "{}"
    return reply


def size(message: Message) -> int:
    return len(message.content) + sum(len(each.function.arguments) for each in message.tool_calls)


def without_key(text: str, endpoint: Endpoint) -> str:
    return (text.replace(endpoint.key, HIDDEN) if len(endpoint.key) > 3 else text)[:600]
