import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from runtime.engine.records import Stage


class Stopped(Exception):
    """Nobody waits for this work any more."""


@dataclass
class Work:
    """A thread's line to the turn that it works for."""

    listener: Callable[[str | Stage], object]
    stopped: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.stopped.is_set():
            raise Stopped

    def tell(self, news: str | Stage) -> None:
        """Raises `Stopped`, which is what ends a download or an answer in mid-course."""
        self.check()
        self.listener(news)
