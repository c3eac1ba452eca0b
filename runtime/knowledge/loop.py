"""An event loop on a thread of its own, for indexers and searches, which block. It keeps their connections open."""

import asyncio
import atexit
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any

from runtime import outbound

starting = threading.Lock()


@cache
def started() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="knowledge", daemon=True).start()
    atexit.register(lambda: asyncio.run_coroutine_threadsafe(outbound.close(), loop).result())
    return loop


def wait_for[T](work: Coroutine[Any, Any, T]) -> T:
    with starting:
        future = asyncio.run_coroutine_threadsafe(work, started())
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C.
