"""The embedded broker: one file a message, in a folder of the home.

Kombu's own filesystem transport lets a reader see a half-written file. Here a message appears, and is claimed, by
rename. One that a crash loses is enqueued again by the sweep. A worker with nothing to do sleeps on a named pipe, the
bell, which each sender rings.
"""

import os
import select
import time
import uuid
from contextlib import suppress
from functools import cached_property
from io import FileIO
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json

PIPE_BYTES = 65_536


class Channel(virtual.Channel):
    connection: Transport

    def waiting(self, queue: str) -> list[Path]:
        return sorted(path for path in self.connection.folder.iterdir() if path.suffix == f".{queue}")

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        draft = self.connection.folder / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        draft.write_text(json.dumps(message))
        draft.rename(draft.with_suffix(f".{queue}"))
        self.connection.bell.write(b".")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self.waiting(queue):
            with suppress(FileNotFoundError, ValueError):  # Another worker was first, or a power cut emptied it.
                claimed = path.rename(path.with_suffix(".claimed"))
                content = claimed.read_text()
                claimed.unlink()
                return json.loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self.waiting(queue))

    def _purge(self, queue: str) -> int:
        for path in (paths := self.waiting(queue)):
            path.unlink(missing_ok=True)
        return len(paths)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"

    @cached_property
    def folder(self) -> Path:
        client: Any = self.client
        folder = Path(client.transport_options["folder"])
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @cached_property
    def bell(self) -> FileIO:
        with suppress(FileExistsError):
            os.mkfifo(self.folder / "bell", 0o600)
        return FileIO(os.open(self.folder / "bell", os.O_RDWR | os.O_NONBLOCK), "r+")

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        """Deliver one message. Raises `TimeoutError` if none comes, or another worker takes it."""
        bell = self.bell  # Opened before the look, since a pipe that nobody has open forgets that it rang.
        try:
            super().drain_events(connection, timeout=0)
        except TimeoutError:
            select.select([bell], [], [], timeout)
            bell.read(PIPE_BYTES)
            super().drain_events(connection, timeout=0)
