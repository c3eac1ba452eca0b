"""Parsing and judging take time in proportion to the message, so a long one is kept off the event loop."""

import asyncio
from collections.abc import Callable

from runtime.engine.turn import Turn

LONG_CHARACTERS = 2_000


async def without_stalling[T](turn: Turn, work: Callable[[], T]) -> T:
    """`work` must change nothing: a thread runs on after its turn is stopped."""
    longest = max(len(turn.memory.input), len(turn.state.last.input) if turn.state.last else 0)
    return await asyncio.to_thread(work) if longest > LONG_CHARACTERS else work()
