"""Following a turn that another process runs.

The follower marks the turn's row, and its runner then keeps the events there. So a turn that nobody picks up pays
nothing, and it works between any processes that share the database.
"""

import asyncio
from contextlib import suppress
from typing import NamedTuple

import msgspec
from django.db import Error

from builder.errors import NotFound
from runtime.engine.records import Event, TurnRecord
from runtime.models import Turn
from runtime.turns import database, leases, store
from runtime.turns.running import Run, runs
from runtime.turns.tickets import Reference

BATCH_SECONDS = 0.1
senders: dict[Run, asyncio.Task[None]] = {}


class Relayed(NamedTuple):
    epoch: int
    """A turn that is taken over starts its events afresh."""
    events: list[Event]


def read(turn: Reference, live: bool) -> tuple[TurnRecord, Relayed | None]:
    """The stored turn, and with `live` its events so far. Runs on the database thread."""
    rows = Turn.objects.filter(conversation_id=turn.conversation_id, number=turn.number)
    if not (row := rows.only("data", "epoch", "relay").first()):
        raise NotFound("The conversation was deleted.")
    if live and row.relay is None and row.record.status == "running":
        rows.filter(relay=None, finished_at=None).update(relay="")
    relayed = msgspec.json.decode(row.relay, type=Relayed) if live and row.relay else None
    return row.record, relayed if relayed and relayed.epoch == row.epoch else None


def wanted() -> list[tuple[str, int]]:
    return list(leases.unfinished().filter(relay__isnull=False).values_list("conversation_id", "number"))


def begin(keys: list[tuple[str, int]]) -> None:
    for run in filter(None, map(runs.get, keys)):
        if run not in senders:
            senders[run] = asyncio.create_task(send(run))


async def send(run: Run) -> None:
    events: list[Event] = []
    try:
        async for batch in run.feed.follow():
            if batch and not run.feed.closed:
                events += batch
                with suppress(Error):  # The next write has it all again.
                    await database.run(write, run, store.as_json(Relayed(run.ticket.epoch, events)))
                await asyncio.sleep(BATCH_SECONDS)
    finally:
        del senders[run]


def write(run: Run, relayed: str) -> None:
    leases.held(run.ticket).update(relay=relayed)
