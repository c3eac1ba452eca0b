"""What is new in a conversation: how a client hears of turns that it did not ask for, such as staff's messages."""

import asyncio
import time
from contextlib import suppress

from msgspec import Struct

from builder import limits
from builder.caller import Caller
from builder.errors import NotFound, PlatformError
from runtime.channels import callers
from runtime.channels.exchange import Exchange
from runtime.engine.records import TurnRecord
from runtime.models import Turn
from runtime.turns import database, permissions, sql

POLL_SECONDS = 0.4
TURNS_AT_ONCE = 50
PARAMETERS = {
    "after": "The number of the last turn that you have. Absent: from the start.",
    "wait": f"How many seconds to wait if nothing is new, at most {limits.UPDATE_WAIT_SECONDS}.",
}


class Updates(Struct):
    status: str
    takeover: str | None
    turns: list[TurnRecord]


async def conversation_updates(exchange: Exchange, conversation: str) -> None:
    """The next finished turns, at most 50, and whether staff have the conversation. It can wait for one."""
    after = number(exchange, "after", -1)
    deadline = time.monotonic() + min(number(exchange, "wait", 0), limits.UPDATE_WAIT_SECONDS)
    caller = await database.run(callers.identify, exchange.request)
    await exchange.receive()  # The empty body. What comes next is the end of the connection.
    updates = await database.run(read, caller, conversation, after)
    if not updates.turns and updates.status != "ended" and time.monotonic() < deadline:
        with suppress(asyncio.CancelledError):  # The server is stopping, and the client will simply ask the next one.
            while time.monotonic() < deadline and await database.run(is_quiet, conversation, after):
                await asyncio.sleep(POLL_SECONDS)
                await exchange.check_connected()
            updates = await database.run(read, caller, conversation, after)
    await exchange.answer(200, updates)


def is_quiet(conversation_id: str, after: int) -> bool:
    """In SQL, since each page that waits asks again and again."""
    query = "SELECT 1 FROM runtime_conversation WHERE id = %s AND status <> 'ended' AND turns_finished <= %s"
    return bool(sql.rows(query, [conversation_id, after + 1]))


def number(exchange: Exchange, name: str, default: int) -> int:
    text = exchange.request.GET.get(name, "")
    if text and not (text.isdecimal() and len(text) < 10):
        raise PlatformError(f"{name}: must be a whole number, 0 or more")
    return int(text or default)


def read(caller: Caller, conversation_id: str, after: int) -> Updates:
    found = permissions.readable(caller).filter(pk=conversation_id).values_list("status", "takeover", "turns_finished")
    for status, takeover, finished in found:
        new = Turn.objects.filter(conversation_id=conversation_id, number__gt=after, number__lt=finished)
        turns = new.only("version_id", "data")[:TURNS_AT_ONCE] if finished > after + 1 else []
        return Updates(status, takeover or None, [permissions.record_for(caller, turn) for turn in turns])
    raise NotFound("There is no such conversation.")
