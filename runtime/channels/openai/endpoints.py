"""`/v1/models` and `/v1/chat/completions`."""

import re
from typing import Any

from builder.api.base import SLUG
from builder.errors import NotFound
from runtime.channels import callers, plain
from runtime.channels.exchange import Exchange, decoded
from runtime.channels.openai.answers import Answer
from runtime.channels.openai.history import History
from runtime.channels.openai.parameters import ChatRequest, ignored_in
from runtime.channels.openai.placing import Placing
from runtime.turns import database, talking


async def list_models(exchange: Exchange) -> None:
    """The agents that the key may use, as OpenAI lists models."""
    await exchange.answer(200, {"object": "list", "data": await models_for(exchange)})


async def get_model(exchange: Exchange, slug: str) -> None:
    """One agent, as OpenAI describes a model."""
    if not (found := [model for model in await models_for(exchange) if model["id"] == slug]):
        raise no_such_model(slug)
    await exchange.answer(200, found[0])


async def models_for(exchange: Exchange) -> list[dict[str, Any]]:
    agents = await database.run(lambda: plain.agents_for(callers.key_holder(exchange.request)))
    return [
        {"id": each.slug, "object": "model", "created": each.created, "owned_by": "agentplatform", "name": each.name}
        for each in agents
    ]


async def complete_chat(exchange: Exchange) -> None:
    """A turn of the agent whose slug is `model`, as an OpenAI chat completion."""
    request, meta = decoded(body := await exchange.body(), ChatRequest), exchange.request.META
    if ignored := ignored_in(body):
        exchange.headers.append((b"x-ignored-parameters", ", ".join(ignored).encode()))
    if not re.fullmatch(SLUG, request.model):
        raise no_such_model(request.model)
    placing = Placing(
        request.model,
        request.user or request.safety_identifier or None,
        History.of(request.messages),
        meta.get("HTTP_IDEMPOTENCY_KEY", ""),
        is_retry=meta.get("HTTP_X_STAINLESS_RETRY_COUNT", "0") != "0",
    )
    try:
        turn = await talking.submit(lambda: placing.admit(callers.key_holder(exchange.request)))
    except NotFound:
        raise no_such_model(request.model) from None
    exchange.headers.append((b"x-conversation-id", turn.conversation_id.encode()))
    answer = Answer(request, turn, placing)
    if request.stream:
        await answer.stream(exchange, talking.follow(turn, exchange.check_connected))
    else:
        await exchange.answer(200, answer.whole(await talking.finished(turn, exchange.check_connected)))


def no_such_model(name: str) -> NotFound:
    cause = f'There is no agent "{name[:200]}". The model is an agent\'s slug, as /v1/models lists them.'
    return NotFound(cause, code="model_not_found")
