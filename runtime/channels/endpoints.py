"""The API's endpoints that run turns. Each reads its request, goes through `talking`, and answers."""

import asyncio
import importlib
from typing import Any, Literal

from msgspec import Struct

from builder.caller import Caller
from runtime.channels import callers
from runtime.channels.api import serializer_for
from runtime.channels.exchange import Exchange, status_of
from runtime.turns import admission, conversations, database, managed, overload, store, talking
from runtime.turns.tickets import Incoming, Reference


class NewConversation(Struct, forbid_unknown_fields=True):
    user: str | int | None = None
    environment: str | None = None
    context: dict[str, Any] | None = None


class NewMessage(Struct, forbid_unknown_fields=True):
    text: str
    stream: bool = False
    context: dict[str, Any] | None = None
    retry: bool = False


class Decision(Struct, forbid_unknown_fields=True):
    decision: Literal["approve", "reject"]
    stream: bool = False


async def start_conversation(exchange: Exchange, slug: str) -> None:
    """Begin a conversation, and run its opening turn."""
    body, new_visitor = await exchange.read(NewConversation), callers.new_visitor_id()
    user = None if body.user is None else str(body.user)

    def admit() -> admission.Admitted:
        caller = callers.identify(exchange.request, new_visitor=new_visitor)
        return conversations.start(caller, slug, body.environment or "production", user, body.context or {})

    turn = await talking.submit(admit)
    opening = await talking.finished(turn)
    shown = await described(turn.conversation_id)
    if shown["user"] == new_visitor:
        cookie = callers.visitor_cookie(new_visitor).output(header="").strip()
        exchange.headers.append((b"set-cookie", cookie.encode()))
    await exchange.answer(201, {**shown, "opening": opening})


async def send_message(exchange: Exchange, conversation: str) -> None:
    """Send a message, and get its turn, whole or as events."""
    body = await exchange.read(NewMessage)
    message = incoming(exchange, body)
    turn = await talking.submit(lambda: admission.admit(callers.identify(exchange.request), conversation, message))
    await deliver(exchange, turn, stream=body.stream)


async def managed_message(exchange: Exchange, intent: str, user: str) -> None:
    """Send a message to a user's one open conversation under an intent, which begins if there is none."""
    body = await exchange.read(NewMessage)
    message = incoming(exchange, body)
    turn = await talking.submit(lambda: managed.admit(callers.identify(exchange.request), intent, user, message))
    await deliver(exchange, turn, stream=body.stream)


async def decide_approval(exchange: Exchange, approval: str) -> None:
    """Approve or reject a tool call, and get the turn as it goes on."""
    body = await exchange.read(Decision)
    turn = await talking.submit(lambda: admission.decide(callers.identify(exchange.request), approval, body.decision))
    await deliver(exchange, turn, stream=body.stream)


async def turn_events(exchange: Exchange, conversation: str, number: str) -> None:
    """Follow a turn from its start, as after a reload or a dropped stream."""
    turn = await database.run(lambda: admission.refer(callers.identify(exchange.request), conversation, int(number)))
    await deliver(exchange, turn, stream=True)


async def stop_conversation(exchange: Exchange, conversation: str) -> None:
    """End the conversation's running and waiting turns as cancelled."""
    await talking.stop(lambda: conversations.stop(callers.identify(exchange.request), conversation))
    await exchange.answer(202, {})


async def end_conversation(exchange: Exchange, conversation: str) -> None:
    """End a conversation for good. Its unfinished turns are stopped."""
    await talking.stop(lambda: conversations.end(callers.identify(exchange.request), conversation))
    await exchange.answer(200, await described(conversation))


async def end_managed(exchange: Exchange, intent: str, user: str) -> None:
    """End the user's conversation under this intent, so that their next message begins a new one."""

    def find() -> tuple[Caller, str]:
        caller = callers.identify(exchange.request)
        return caller, managed.conversation_of(caller, intent, user).pk

    caller, conversation = await database.run(find)
    await talking.stop(lambda: conversations.end(caller, conversation))
    await exchange.answer(200, await described(conversation))


async def described(conversation_id: str) -> dict[str, Any]:
    """As the one who takes part in it may see it."""
    conversation = await database.run(store.whole_conversation, conversation_id)
    return serializer_for(visitor=conversation.channel == "visitor").to_representation(conversation)


async def mcp(exchange: Exchange) -> None:
    """MCP over Streamable HTTP, stateless. Each agent that the key may use is a tool."""
    callers.check_origin(exchange.request)
    caller = await overload.line.run(lambda: callers.key_holder(exchange.request))
    server = await asyncio.to_thread(importlib.import_module, "runtime.channels.mcp_server")
    await server.serve(exchange, caller)


def incoming(exchange: Exchange, body: NewMessage) -> Incoming:
    return Incoming(body.text, body.context or {}, body.retry, exchange.request.META.get("HTTP_IDEMPOTENCY_KEY", ""))


async def deliver(exchange: Exchange, turn: Reference, *, stream: bool) -> None:
    exchange.headers.append((b"x-turn-number", b"%d" % turn.number))
    if stream:
        await exchange.stream(talking.follow(turn, exchange.check_connected))
    else:
        record = await talking.finished(turn, exchange.check_connected)
        await exchange.answer(status_of(record), record)
