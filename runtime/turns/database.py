"""One thread does the database work of all turns.

Whatever has queued up is committed together, so under load many turns share one flush to disk. Each still hears back
only after its own work is durable.
"""

import asyncio
import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError, connection, transaction

from builder.errors import PlatformError
from runtime.turns.logs import TURN

log = logging.getLogger(__name__)
BATCH = 64
RETRY_SECONDS = 1
GIVE_WAY = "SET LOCAL lock_timeout = '20ms'"
"""A batch locks conversations in any order, so two could wait for each other. It splits up instead of waiting."""
LET_GO = "SET idle_in_transaction_session_timeout = '5s'"
"""Or a process that freezes would keep its locks, and nobody could take its turns over."""


class Work(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    future: asyncio.Future[Any]
    turn: tuple[str, int] | None


def run[*Arguments, T](function: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
    """Run `function` in a transaction.

    It must be quick, and change nothing but the database, for it runs again if a neighbour fails. It may raise
    `PlatformError` only before its first write. It locks a conversation before it writes to that one's turns.
    """
    future = asyncio.get_running_loop().create_future()
    waiting().put(Work(function, arguments, future, TURN.get()))
    return future


async def insist[*Arguments, T](function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Like `run`, but it waits out a database that is down or full: what a turn knows must not be lost to that."""
    while True:
        try:
            return await run(function, *arguments)
        except (OperationalError, InterfaceError) as error:
            log.warning("The database failed, and is tried again: %s", error)
            await asyncio.sleep(RETRY_SECONDS)


async def run_aside[*Arguments, T](
    function: Callable[[*Arguments], T], *arguments: *Arguments, pool: Executor | None = None
) -> T:
    """Run `function` on another thread and in no transaction: for work that waits, or is slow.

    Work that can pile up brings its own `pool`, since DNS lookups share the default one.
    """

    turn = TURN.get()

    def work() -> T:
        try:
            with TURN.set(turn):
                return function(*arguments)
        finally:
            connection.close()

    return await asyncio.get_running_loop().run_in_executor(pool, work)


def free_connection() -> None:
    """Give this thread's connection back to the pool, before a wait for a model. The next query takes another."""
    if is_postgres() and not connection.in_atomic_block:
        connection.close()


@cache
def waiting() -> queue.SimpleQueue[Work]:
    works: queue.SimpleQueue[Work] = queue.SimpleQueue()
    threading.Thread(target=serve, args=[works], name="database", daemon=True).start()
    return works


def serve(works: queue.SimpleQueue[Work]) -> None:
    while True:
        batch = [works.get()]
        while len(batch) < BATCH and not works.empty():
            batch.append(works.get())
        outcomes = list(zip((work.future for work in batch), commit(batch), strict=True))
        for loop in {work.future.get_loop() for work in batch}:
            with suppress(RuntimeError):  # It has closed.
                loop.call_soon_threadsafe(deliver, [each for each in outcomes if each[0].get_loop() is loop])


def commit(batch: list[Work], *, may_repeat: bool = True) -> list[Any]:
    """The result or the exception of each piece of work."""
    outcomes, has_begun = None, False
    try:
        connect()
        has_begun = True
        with transaction.atomic():
            if len(batch) > 1:
                on_postgres(GIVE_WAY)
            outcomes = [attempt(work) for work in batch]
    except Exception as error:
        is_trouble = isinstance(error, OperationalError | InterfaceError)
        is_stuck = not connection.autocommit  # It would take each later transaction for an inner one, and commit none.
        if is_stuck or (is_trouble and (connection.vendor == "sqlite" or not connection.is_usable())):
            connection.close()
        may_be_committed = is_trouble and outcomes is not None
        if not has_begun or may_be_committed:
            return [error] * len(batch)
        if len(batch) > 1:
            return [commit([work])[0] for work in batch]
        # After a restart of PostgreSQL, it is only by using a connection that one finds it dead.
        return commit(batch, may_repeat=False) if is_trouble and may_repeat and is_postgres() else [error]
    return outcomes


def connect() -> None:
    if not connection.connection:
        connection.ensure_connection()
        on_postgres(LET_GO)


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


def on_postgres(statement: str) -> None:
    if is_postgres():
        with connection.cursor() as cursor:
            cursor.execute(statement)


def attempt(work: Work) -> Any:
    try:
        with TURN.set(work.turn):
            return work.function(*work.arguments)
    except PlatformError as refusal:
        return refusal


def deliver(outcomes: list[tuple[asyncio.Future[Any], Any]]) -> None:
    for future, outcome in outcomes:
        if not future.done():
            future.set_exception(outcome) if isinstance(outcome, Exception) else future.set_result(outcome)
