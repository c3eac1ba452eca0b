"""The one way in for every channel: submit a message, then follow its events or wait for its end."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from django.db import IntegrityError

from runtime.engine.records import Delta, Done, Event, TurnRecord, event_for_visitor
from runtime.turns import database, keeper, leases, overload, relay
from runtime.turns.admission import Admitted
from runtime.turns.running import POLL_SECONDS, Run, runs
from runtime.turns.tickets import Reference, Ticket

Check = Callable[[], Awaitable[None]]
"""Raises once nobody waits for the answer. A turn in line behind an approval may take days."""


async def submit(admit: Callable[[], Admitted]) -> Reference:
    """`admit` identifies the caller and calls `admission`, all in one trip to the database thread."""
    try:
        reference, tickets = await overload.line.run(admit)
    except IntegrityError:  # Another process began the same managed conversation at the same moment.
        reference, tickets = await overload.line.run(admit)
    for ticket in tickets:
        Run(ticket)
    return reference


async def stop(request: Callable[[], list[Ticket]]) -> None:
    """`request` identifies the caller and calls `conversations.stop` or `end`."""
    for ticket in await database.run(request):
        Run(ticket)
    keeper.stop(await database.run(leases.to_stop))


async def follow(turn: Reference, check: Check | None = None) -> AsyncIterator[list[Event]]:
    """Batches of the turn's events from its start, ending with `Done`. An empty batch is a sign of life."""
    async for batch in events_of(turn, runs.get(turn[:2]), check, live=True):
        yield batch if turn.fallback is None else [event_for_visitor(event, turn.fallback) for event in batch]


async def finished(turn: Reference, check: Check | None = None) -> TurnRecord:
    if run := runs.get(turn[:2]):  # Nobody wants the pieces, so sleep through them.
        await asyncio.wait([run.task])
    events = [event async for batch in events_of(turn, run, check, live=False) for event in batch]
    done = events[-1]
    assert isinstance(done, Done)
    return done.turn if turn.fallback is None else done.turn.for_visitor(turn.fallback)


async def events_of(turn: Reference, run: Run | None, check: Check | None, *, live: bool) -> AsyncIterator[list[Event]]:
    """From this process's run, or if `live` from another's. After a takeover, the rest comes when it is stored."""
    sent: list[Event] = []
    epoch = None
    while True:
        if run and not sent:
            async for batch in run.feed.follow():
                yield batch
            if (sent := run.feed.events) and isinstance(sent[-1], Done):
                return
        record, relayed = await database.insist(relay.read, turn, live)
        if record.status != "running":
            text = "".join(event.text for event in sent if isinstance(event, Delta))
            rest = record.text[len(text) :] if record.text.startswith(text) else ""
            yield [Delta(rest), Done(record)] if rest else [Done(record)]
            return
        news = []
        if relayed and (not sent or relayed.epoch == epoch):
            news, epoch, sent = relayed.events[len(sent) :], relayed.epoch, relayed.events
        yield news
        if check:
            await check()
        await asyncio.sleep(POLL_SECONDS)
        run = runs.get(turn[:2])
