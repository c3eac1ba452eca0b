import asyncio
from collections.abc import AsyncIterator

from runtime.engine.records import Delta, Event

BATCH_SECONDS, LONGEST_BATCH_SECONDS = 0.05, 0.2
SMOOTH_STREAMS = 150
"""With more in one process, the batches grow. Text then comes in bigger pieces, and answers still end on time."""


class Feed:
    """A running turn's events, which any number of readers follow from the start. A slow one holds nothing up.

    The first text goes out at once and the rest in small batches, since each write costs as much as many tokens.
    """

    def __init__(self, streams: int = 1) -> None:
        self.batch_seconds = min(BATCH_SECONDS * max(streams / SMOOTH_STREAMS, 1), LONGEST_BATCH_SECONDS)
        self.events: list[Event] = []
        self.closed = False
        self.loop = asyncio.get_running_loop()
        self.readers: list[asyncio.Future[None]] = []
        self.timer: asyncio.TimerHandle | None = None
        self.next_batch = 0.0

    def publish(self, event: Event) -> None:
        self.events.append(event)
        if self.timer:
            return
        if (now := self.loop.time()) >= self.next_batch or not isinstance(event, Delta):
            self.wake()
        else:
            self.timer = self.loop.call_later(self.next_batch - now, self.wake)

    def close(self) -> None:
        self.closed = True
        self.wake()

    def wake(self) -> None:
        if self.timer:
            self.timer.cancel()
            self.timer = None
        if self.events and isinstance(self.events[-1], Delta):
            self.next_batch = self.loop.time() + self.batch_seconds
        readers, self.readers = self.readers, []
        for reader in readers:
            if not reader.done():
                reader.set_result(None)

    async def follow(self) -> AsyncIterator[list[Event]]:
        """Batches of events, until the feed closes. One is empty if the feed was woken with nothing new."""
        read = 0
        while read < len(self.events) or not self.closed:
            if read == len(self.events):
                self.readers.append(self.loop.create_future())
                await self.readers[-1]
            batch, read = self.events[read:], len(self.events)
            yield joined(batch)


def joined(events: list[Event]) -> list[Event]:
    batch: list[Event] = []
    for event in events:
        if batch and isinstance(event, Delta) and isinstance(last := batch[-1], Delta):
            batch[-1] = Delta(last.text + event.text)
        else:
            batch.append(event)
    return batch
