"""The web server's event loop."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvloop

ACCEPTS_AT_ONCE = 1_000


class Loop(uvloop.Loop):
    """Accepts all connections that wait.

    Uvloop takes one in each round. When rounds are slow, new clients and health checks would queue in the kernel for
    most of a minute, where they can be neither served nor refused.
    """

    async def create_server(self, protocol: Callable[[], Any], *, sock: socket.socket, **options: Any) -> Any:  # type: ignore[override]
        adopting: set[asyncio.Task[Any]] = set()

        def accept_the_rest() -> None:
            with suppress(OSError):  # None is left, or no file can be opened.
                for _ in range(ACCEPTS_AT_ONCE):
                    adopting.add(task := self.create_task(self.connect_accepted_socket(protocol, sock.accept()[0])))
                    task.add_done_callback(adopting.discard)

        def first() -> Any:
            self.call_soon(accept_the_rest)
            return protocol()

        sock.setblocking(False)
        return await super().create_server(first, sock=sock, **options)
