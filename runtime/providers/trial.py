"""What the Test button does."""

from typing import Any

from builder.registry import PROVIDERS, Trial
from runtime import outbound
from runtime.providers import calling
from runtime.providers.base import Endpoint, Message, Request, ignore
from runtime.providers.failures import ModelFailure

LIST_SECONDS = 10
ANSWER_SECONDS = 60


def try_connection(**fields: Any) -> Trial:
    """Takes the fields of an `Endpoint`. It blocks, so it is for threads without an event loop."""
    return outbound.run(trial_of(Endpoint(**fields)))


async def trial_of(endpoint: Endpoint) -> Trial:
    """A list proves no credit, and a restricted key may be refused one, so the model's answer decides."""
    in_process = PROVIDERS[endpoint.provider].in_process
    try:
        models = await calling.list_models(endpoint, LIST_SECONDS)
    except ModelFailure as failure:
        if not endpoint.model or in_process or failure.is_outage:
            lead = "The model cannot be used" if in_process else "The provider could not be asked for its models"
            return Trial(False, f"{lead}: {failure.message.rstrip('.')}.")
        models = []
    if in_process:  # An answer would have to wait for the download.
        return Trial(True, f'The model "{endpoint.model}" was found. It is loaded at its first message.', models)
    if not endpoint.model:
        return Trial(True, "The provider answers. Give the connection a default model to test that too.", models)
    request = Request(endpoint.model, [Message("user", "Reply with the word OK.")], [], None, ANSWER_SECONDS)
    try:
        await calling.call(endpoint, request, ignore, attempts=1)
    except ModelFailure as failure:
        return Trial(False, failure.message, models)
    return Trial(True, f'The model "{endpoint.model}" answers.', models)
