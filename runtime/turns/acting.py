"""Making one side effect: at most once, or if it is idempotent, until its outcome is known."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from runtime.engine.journal import Journal
from runtime.engine.turn import Effect
from runtime.tools.running import Result
from runtime.turns import database, effects, leases
from runtime.turns.tickets import Ticket

RESEND_AFTER_SECONDS = (0, 1)


async def act(ticket: Ticket, journal: Journal, effect: Effect, perform: Callable[[], Awaitable[Result]]) -> Result:
    """Raises `Lost`."""
    asked = time.time()
    result, may_resend = await begin(ticket, effect, journal.dump())
    if not result:
        if time.time() - asked > leases.RENEW_WITHIN_SECONDS:  # Frozen since, perhaps for so long that staff were told.
            await database.insist(leases.hold, ticket, journal.dump())
        result = await perform()
    for seconds in RESEND_AFTER_SECONDS:
        if may_resend and result.status == "unknown":
            await asyncio.sleep(seconds)
            # A refusal of the repeat says nothing about the first attempt.
            result = again if (again := await perform()).status == "done" else result
    journal.write(effect.key, result)
    await database.insist(effects.end, ticket, effect, result, journal.dump())
    return result


async def begin(ticket: Ticket, effect: Effect, journal: str) -> tuple[Result | None, bool]:
    """A commit can fail and yet hold. The next attempt then finds its own record of a call that was never sent."""
    is_ours = False

    def attempt() -> tuple[Result | None, bool]:
        nonlocal is_ours
        result, may_resend = effects.begin(ticket, effect, journal)
        is_ours = is_ours or not result
        return (None, effect.idempotent) if is_ours and result is effects.INTERRUPTED else (result, may_resend)

    return await database.insist(attempt)
