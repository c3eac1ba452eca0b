"""Some models sign their reasoning and want it back unchanged. To any other model it is at best noise."""

import re

from msgspec.structs import replace

from runtime.providers.base import Endpoint, Message, Request, Signed
from runtime.providers.failures import ModelFailure

STALE = re.compile(r"signature|different conversation|`thinking`|thinking block|(encrypted|reasoning).content", re.I)


def signer(endpoint: Endpoint, request: Request) -> str:
    return f"{endpoint.name}/{request.model}"


def mark(message: Message, by: str) -> None:
    """Note who signed a reply. Signatures matter only beside tool calls."""
    if not message.tool_calls:
        message.signed = None
    elif message.signed or any(call.extra_content for call in message.tool_calls):
        message.signed = replace(message.signed or Signed(None), by=by)


def kept_for(by: str, messages: list[Message]) -> list[Message]:
    """The messages with no signatures but those that `by` made.

    Most reasoning from earlier turns stays behind too, since it is bound to a history that has moved on.
    """
    if not any(message.signed for message in messages):
        return messages
    start = max(at for at, message in enumerate(messages) if message.role == "user")
    kept = []
    for at, message in enumerate(messages):
        if message.signed and message.signed.by != by:
            calls = [replace(call, extra_content=None) for call in message.tool_calls]
            message = replace(message, signed=None, tool_calls=calls)
        elif message.signed and at < start and not message.signed.lasting:
            message = replace(message, signed=None)
        kept.append(message)
    return kept


def are_refused(failure: ModelFailure) -> bool:
    return failure.code == "model_error" and not failure.temporary and bool(STALE.search(failure.message))
