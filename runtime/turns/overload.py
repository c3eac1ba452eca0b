"""The line in which new messages wait while this process is behind. Nothing of them is stored yet.

A message's trip to the database thread and back takes as long as that thread's queue and the event loop lag. The slower
the trips, the fewer messages may make one at a time. So admitted turns, leases and stops never wait behind a flood.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from builder import limits
from builder.errors import PlatformError
from runtime.turns import database

TRIP_SECONDS = 0.5
NARROWEST, WIDEST = 16, 256


class Overloaded(PlatformError):
    code = "overloaded"
    status = 503

    def __init__(self) -> None:
        super().__init__("The server is too busy to take this message. Send it again in a moment.")


class Line:
    def __init__(self) -> None:
        self.width: float = WIDEST
        """How many may be on their trip at once."""
        self.under_way = 0
        self.waiting: deque[asyncio.Future[None]] = deque()
        self.moved: deque[float] = deque()
        """When each left the line, in the last `limits.LINE_SECONDS`."""
        self.burst_ends = 0.0
        """In this process's CPU time, so that a while in which other programs have the CPU does not count."""

    def check_room(self) -> None:
        """Raises `Overloaded` if the line is longer than it moves in `limits.LINE_SECONDS`, and this is no burst."""
        if len(self.waiting) > self.pace():
            if len(self.waiting) >= limits.BURST_MESSAGES:
                self.burst_ends = 0
            if time.process_time() >= self.burst_ends:
                raise Overloaded

    def pace(self) -> int:
        while self.moved and self.moved[0] < time.monotonic() - limits.LINE_SECONDS:
            self.moved.popleft()
        return len(self.moved)

    async def run[T](self, function: Callable[[], T]) -> T:
        """`database.run`, once those who came earlier have had their turn."""
        if self.under_way < self.width:
            self.under_way += 1
        else:
            await self.wait()
        began = time.monotonic()
        try:
            return await database.run(function)
        finally:
            step = 0.25 if time.monotonic() - began < TRIP_SECONDS else -0.5
            self.width = min(max(self.width + step, NARROWEST), WIDEST)
            self.move_up()

    async def wait(self) -> None:
        if not self.waiting:
            self.burst_ends = time.process_time() + limits.BURST_CPU_SECONDS
        self.waiting.append(place := asyncio.get_running_loop().create_future())
        try:
            await place
        except asyncio.CancelledError:
            if not place.cancelled():  # It had just been let through.
                self.move_up()
            raise

    def move_up(self) -> None:
        self.under_way -= 1
        while self.waiting and self.under_way < self.width:
            if not (place := self.waiting.popleft()).cancelled():
                place.set_result(None)
                self.under_way += 1
                self.moved.append(time.monotonic())
                self.pace()


line = Line()
