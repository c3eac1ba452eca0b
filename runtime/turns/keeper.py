"""Keeps this process's leases, resumes the turns of dead processes, and hands its own over when it stops."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from django.db import DatabaseError

from runtime import outbound
from runtime.turns import approvals, database, leases, relay, sql
from runtime.turns.running import Run, runs
from runtime.turns.staff import takeovers
from runtime.turns.tickets import Ticket

log = logging.getLogger(__name__)
TICK_SECONDS = 1
GRACE_SECONDS = 3
SIDE_EFFECT_SECONDS = 7
"""How much longer a side effect gets to finish. With the grace, it stays within a lease."""
ANYTHING_DUE = """
    SELECT 1 FROM runtime_approval WHERE status = 'pending' AND expires_at <= %s
    UNION ALL SELECT 1 FROM runtime_takeover t JOIN runtime_conversation c ON c.id = t.conversation_id
        WHERE t.expires_at IS NOT NULL AND (t.expires_at <= %s OR c.status = 'ended')
    UNION ALL SELECT 1 FROM runtime_turn WHERE lease_until < %s
    LIMIT 1"""
"""Whether `take_up` has work. Finding that out with its own queries would be a third of an idle server's CPU."""


@asynccontextmanager
async def keeping(*, resume: bool) -> AsyncIterator[None]:
    """Hold this for as long as the process runs turns."""
    keeper = asyncio.create_task(keep(resume))
    try:
        yield
    finally:
        keeper.cancel()
        await hand_over()
        await outbound.close()


async def keep(resume: bool) -> None:
    while True:
        try:
            await asyncio.gather(*map(renew, list(runs.values())))
            for ticket in await database.run(take_up) if resume else []:
                Run(ticket)
            if runs:
                stop(await database.run(leases.to_stop))
                relay.begin(await database.run(relay.wanted))
        except DatabaseError as error:
            log.warning("Leases could not be kept: %s", error)
        except Exception:
            log.exception("Leases could not be kept")
        await asyncio.sleep(TICK_SECONDS)


def take_up() -> list[Ticket]:
    if not sql.rows(ANYTHING_DUE, [sql.now(), sql.now(), time.time()]):
        return []
    approvals.expire()
    takeovers.expire()
    return leases.claim_lapsed()


async def renew(run: Run) -> None:
    now = time.time()
    run.feed.wake()  # So that quiet streams can send a keep-alive.
    if run.journal.changed or run.ticket.lease_until < now + leases.RENEW_WITHIN_SECONDS:
        until, journal = now + leases.LEASE_SECONDS, run.journal.dump() if run.journal.changed else None
        if await database.run(leases.extend, run.ticket, until, journal):
            run.ticket.lease_until = until
        else:
            run.interrupt()


def stop(keys: list[tuple[str, int]]) -> None:
    for key in keys:
        if run := runs.get(key):
            run.stop()


async def hand_over() -> None:
    """Let turns finish if they are about to. The rest become free for the next process at once."""
    if runs:
        await asyncio.wait([run.task for run in runs.values()], timeout=GRACE_SECONDS)
    for run in (left := list(runs.values())):
        run.interrupt() if run.busy else run.task.cancel()
    if left:
        await asyncio.wait([run.task for run in left], timeout=SIDE_EFFECT_SECONDS)
    await asyncio.gather(*(database.run(leases.extend, run.ticket, leases.FREE, run.journal.dump()) for run in left))
