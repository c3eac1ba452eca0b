"""The plugins' coroutines share an event loop of their own, so that one that blocks does not stall the server.

It is always the same loop, as a client or a pool that a plugin keeps belongs to the loop that first used it.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any

type Work[T] = Coroutine[Any, Any, T]

SERVER: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("server_loop", default=None)
"""The loop of the turn that is running. In a script or a test there is none, and everything stays on the caller's."""
STARTING = threading.Lock()
started: list[asyncio.AbstractEventLoop] = []


async def on_plugin_loop[T](work: Work[T]) -> T:
    return await run_on(SERVER.get() and plugin_loop(), work)


def on_server_loop[**P, T](function: Callable[P, Work[T]]) -> Callable[P, Work[T]]:
    """For what a plugin may call, and that touches the turn."""

    @wraps(function)
    async def moved(*arguments: P.args, **options: P.kwargs) -> T:
        return await run_on(SERVER.get(), function(*arguments, **options))

    return moved


async def run_on[T](loop: asyncio.AbstractEventLoop | None, work: Work[T]) -> T:
    if loop is None or loop is asyncio.get_running_loop():
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


def plugin_loop() -> asyncio.AbstractEventLoop:
    with STARTING:  # An agent's tests run on several threads.
        if not started:
            started.append(loop := asyncio.new_event_loop())
            threading.Thread(target=keep_running, args=[loop], name="plugins", daemon=True).start()
        return started[0]


def keep_running(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with suppress(SystemExit):  # It stops the loop on its way to whoever awaits the plugin.
            loop.run_forever()
