"""Runs one admitted turn to its committed end. It belongs to no connection: a closed tab does not stop it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from builder import crypto
from builder.errors import Crash, PlatformError
from runtime import models
from runtime.engine.feed import Feed
from runtime.engine.journal import Journal
from runtime.engine.records import Done, Failure, Spent, TurnRecord
from runtime.engine.state import Memory
from runtime.engine.turn import Effect, Requests, Turn, Withdrawn
from runtime.providers.base import Message
from runtime.tools.running import Result
from runtime.turns import acting, admission, approvals, budgets, database, effects, endings, leases, preparing, usage
from runtime.turns.logs import TURN
from runtime.turns.tickets import Inputs, Ticket

log = logging.getLogger(__name__)
POLL_SECONDS = 0.2

runs: dict[tuple[str, int], Run] = {}
"""The turns that this process is running, by conversation and number."""


class Paused(Exception):
    def __init__(self, record: TurnRecord) -> None:
        self.record = record


class Run:
    """Also the engine's `Host`."""

    def __init__(self, ticket: Ticket) -> None:
        self.ticket = ticket
        self.key = (ticket.conversation_id, ticket.number)
        self.feed = Feed(len(runs))
        self.journal = Journal(ticket.journal)
        self.in_engine = self.interrupted = self.has_acted = False
        self.stopping = ticket.stop_requested
        self.may_spend = bool(ticket.inputs and ticket.number)
        """Whether its budgets were checked just now, on admission."""
        self.busy = 0
        """How many things are under way that must not be cut off."""
        with TURN.set(self.key):  # Both take a copy of the context.
            self.task = asyncio.create_task(self.run())
            self.task.add_done_callback(self.leave)
        runs[self.key] = self

    def stop(self) -> None:
        """End it as cancelled, keeping what it has said and done. The keeper repeats this until it has ended."""
        self.stopping = True
        if not self.journal.unread:
            self.interrupt()

    def interrupt(self) -> None:
        """Cancel the engine, but never during a side effect: its outcome would become unknown."""
        self.interrupted = True
        if self.in_engine and not self.busy and not self.task.cancelling():
            self.task.cancel()

    @contextmanager
    def uninterrupted(self) -> Iterator[None]:
        self.busy += 1
        try:
            yield
        finally:
            self.busy -= 1
            if self.interrupted:
                asyncio.get_running_loop().call_soon(self.interrupt)

    def leave(self, task: asyncio.Task[None]) -> None:
        if runs.get(self.key) is self:
            del runs[self.key]
        self.feed.close()
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, PlatformError):
            log.error("The turn could not be stored. It will run again when its lease lapses.", exc_info=error)

    async def run(self) -> None:
        inputs = self.ticket.inputs or await self.wait_in_line()
        turn = preparing.turn_from(self.ticket, inputs, self, self.feed, self.journal)
        self.started = time.monotonic()
        self.has_budgets = budgets.may_apply(inputs.conversation, turn.profile)
        try:
            await self.answer(turn, inputs)
        except Paused as pause:
            self.feed.events += [*pause.record.approvals, Done(pause.record)]
        else:
            self.clock(turn)
            outcome = endings.outcome_of(turn, inputs)
            if await database.insist(endings.finish, self.ticket, inputs.conversation, outcome, self.has_acted):
                self.feed.events.append(Done(turn.record))
                log_end(turn.record, self.ticket.program.spec.slug)
        self.feed.close()

    async def wait_in_line(self) -> Inputs:
        while True:
            if before := runs.get((self.ticket.conversation_id, self.ticket.number - 1)):
                await asyncio.wait([before.task])
            if inputs := await database.insist(preparing.inputs_if_next, self.ticket):
                return inputs
            await asyncio.sleep(POLL_SECONDS)

    async def answer(self, turn: Turn, inputs: Inputs) -> None:
        """Run the engine, and leave in the record how that ended."""
        record, self.in_engine = turn.record, True
        try:
            if inputs.conversation.status == models.Conversation.Status.ENDED:
                raise admission.ended()
            if self.ticket.fault:
                if done := await database.insist(effects.in_words, self.ticket):  # Or a later turn might do it again.
                    turn.memory.input, turn.answers, turn.acted = record.input, [Message("assistant", done)], True
                raise PlatformError(self.ticket.fault, code="interrupted")
            if inputs.conversation.takeover and not self.journal.entries:
                turn.leave_to_staff(inputs.conversation.takeover)
            elif self.stopping and not self.journal.entries:
                raise Withdrawn
            else:
                await self.ticket.program.run(turn)
            record.status = "completed"
        except Paused, leases.Lost:
            raise
        except Withdrawn:
            record.status = "cancelled"
        except asyncio.CancelledError:
            if not self.stopping or self.task.uncancel():
                raise
            record.status = "cancelled"
        except PlatformError as error:
            log.warning("The turn failed: %s", error.message, extra={"code": error.code})
            record.status, record.error = "failed", Failure(error.code, error.message)
        except Exception:
            log.exception("The turn crashed")
            record.status, record.error = "failed", Failure(Crash.code, Crash.message)
        finally:
            self.in_engine = False

    seal, unseal = staticmethod(crypto.seal), staticmethod(crypto.unseal)

    async def past(self, turn: Turn) -> list[Memory]:
        return await database.run(preparing.read_past, self.ticket.conversation_id)

    def clock(self, turn: Turn) -> None:
        turn.record.duration_ms = self.ticket.earlier_ms + round(1000 * (time.monotonic() - self.started))

    async def afford(self, turn: Turn) -> None:
        if self.has_budgets and not self.may_spend and (cause := await self.pay(turn)):
            raise budgets.Exceeded(cause)
        self.may_spend = False

    async def pay(self, turn: Turn) -> str:
        spent, turn.uncharged = turn.uncharged, Spent()
        with self.uninterrupted():
            return await database.insist(usage.pay, self.ticket, spent, self.journal.dump())

    async def decisions(self, turn: Turn, requests: Requests) -> dict[str, str]:
        if turn.uncharged.tokens:  # Or users could spend without limit on turns that never end.
            await self.pay(turn)
        self.clock(turn)
        with self.uninterrupted():
            answer = await database.insist(approvals.ask, self.ticket, requests, turn.record, self.journal.dump())
        if isinstance(answer, TurnRecord):
            raise Paused(answer)
        return answer

    async def act(self, effect: Effect, perform: Callable[[], Awaitable[Result]]) -> Result:
        await asyncio.sleep(0)  # An interruption that waited for the last side effect comes before this one.
        with self.uninterrupted():
            self.has_acted = True
            if (result := await acting.act(self.ticket, self.journal, effect, perform)) is effects.STOPPED:
                self.stop()
            return result


def log_end(record: TurnRecord, agent: str) -> None:
    if log.isEnabledFor(logging.INFO):
        facts = {name: getattr(record, name) for name in ("version", "status", "duration_ms", "cost")}
        facts |= {"agent": agent, "tokens": record.usage.total}
        log.info("A turn of %(agent)s ended as %(status)s, after %(duration_ms)s ms", facts, extra=facts)
