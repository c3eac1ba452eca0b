"""One call to a model, whatever its provider: retries, refused parameters, and a reply that is safe to store."""

import asyncio
import pkgutil
import random
import uuid

from builder import limits
from builder.registry import PROVIDERS
from runtime.engine.records import HIDDEN, Usage
from runtime.providers import prices, signatures
from runtime.providers.base import Endpoint, Message, OnText, Provider, Reply, Request, estimated_tokens
from runtime.providers.failures import ModelFailure
from runtime.providers.thinking import BEGINS_IN_THOUGHT, ThinkingFilter, unopened_end, without_thinking

FIRST_BACKOFF_SECONDS = 0.4
LONGEST_WAIT_SECONDS = 20
NOT_TAKEN = ("support", "deprecated", "allowed", "permitted", "may only be")
providers: dict[str, Provider] = {}
refused_temperatures: set[tuple[str, str, float | None]] = set()
"""By address, model and value, so that one agent's odd value takes nothing from the others."""
begin_in_thought: dict[tuple[str, str], bool] = {}
"""Whether a model's last answer closed a `<think>` that it had not opened. Until it has given one, its name tells."""


async def provider(name: str) -> Provider:
    if name not in providers:  # Some take seconds to import.
        kind = await asyncio.to_thread(pkgutil.resolve_name, PROVIDERS[name].path)
        providers.setdefault(name, kind())
    return providers[name]


async def list_models(endpoint: Endpoint, seconds: float) -> list[str]:
    client = await provider(endpoint.provider)
    try:
        async with asyncio.timeout(2 * seconds):
            return await client.models(endpoint, seconds)
    except TimeoutError as error:
        raise ModelFailure("it answers too slowly", "model_timeout") from error
    except ModelFailure as failure:
        raise ModelFailure(without_key(failure.message, endpoint), failure.code) from None


async def call(endpoint: Endpoint, request: Request, on_text: OnText, attempts: int = limits.MODEL_ATTEMPTS) -> Reply:
    """Raises `ModelFailure`, naming the connection, its address and the cause."""
    try:
        async with asyncio.timeout(limits.MODEL_CALL_SECONDS):
            reply = await persist(endpoint, request, on_text, attempts)
    except TimeoutError:
        failure = ModelFailure(f"it was still answering after {limits.MODEL_CALL_SECONDS} s", "model_timeout")
    except ModelFailure as error:
        failure = error
    else:
        tidy(reply, request)
        signatures.mark(reply.message, signatures.signer(endpoint, request))
        reply.cost = await prices.cost(endpoint, reply.priced_as or request.model, reply)
        return reply
    cause = without_key(failure.message, endpoint).rstrip(".")
    address = f" ({endpoint.url})" if endpoint.url else ""
    where = f'The model "{request.model}" on the connection "{endpoint.name}"{address}'
    raise ModelFailure(f"{where} failed: {cause}.", failure.code, temporary=failure.temporary)


async def guess(endpoint: Endpoint, request: Request, text: str) -> Reply:
    """What a call used that got only as far as `text`."""
    tidy(reply := Reply(Message("assistant", text), Usage()), request)
    reply.cost = await prices.cost(endpoint, request.model, reply)
    return reply


async def persist(endpoint: Endpoint, request: Request, on_text: OnText, attempts: int) -> Reply:
    """Try again after a temporary failure, unless the user has seen a part of the answer."""
    model, attempt = (endpoint.url, request.model), 1
    client, messages, signer = await provider(endpoint.provider), request.messages, signatures.signer(endpoint, request)
    if model not in begin_in_thought:
        begin_in_thought[model] = bool(BEGINS_IN_THOUGHT.search(request.model.lower()))

    def show(piece: str) -> None:
        if text := thinking.feed(piece):
            on_text(text)

    while True:
        request.messages = signatures.kept_for(signer, messages)
        if (*model, request.temperature) in refused_temperatures:
            request.temperature = None
        thinking = ThinkingFilter(in_thought=begin_in_thought[model])
        try:
            reply = await client.stream(endpoint, request, show)
        except ModelFailure as failure:
            if thinking.passing:
                raise
            if request.temperature is not None and is_about_temperature(failure):
                refused_temperatures.add((*model, request.temperature))
            elif signer and signatures.are_refused(failure) and any(message.signed for message in messages):
                signer = ""
            elif failure.temporary and attempt < attempts and failure.wait <= LONGEST_WAIT_SECONDS:
                await asyncio.sleep(failure.wait + FIRST_BACKOFF_SECONDS * 2**attempt * random.uniform(0.25, 0.75))
                attempt += 1
            else:
                raise
        else:
            if reply.message.content:
                begin_in_thought[model] = bool(unopened_end(reply.message.content))
            return reply


def is_about_temperature(failure: ModelFailure) -> bool:
    """Whether the model takes none at all. One that is merely out of range is the builder's to fix."""
    said = failure.message.lower()
    return "temperature" in said and "range" not in said and any(word in said for word in NOT_TAKEN)


def tidy(reply: Reply, request: Request) -> None:
    message, ids = reply.message, {""}
    if not reply.usage.total:  # A guess keeps budgets from being passed unseen.
        prompt = estimated_tokens(request.messages) + (len(str(request.tools)) // 4 if request.tools else 0)
        completion = estimated_tokens([message])
        reply.usage = Usage(prompt, completion, prompt + completion)
    message.content = without_thinking(message.content)
    for tool_call in message.tool_calls:
        if tool_call.id in ids:
            tool_call.id = f"call_{uuid.uuid4().hex[:24]}"
        ids.add(tool_call.id)
        tool_call.function.arguments = tool_call.function.arguments.strip() or "{}"


def without_key(text: str, endpoint: Endpoint) -> str:
    return (text.replace(endpoint.key, HIDDEN) if len(endpoint.key) > 3 else text)[:600]
