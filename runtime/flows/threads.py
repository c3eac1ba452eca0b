import asyncio
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

THREADS = ThreadPoolExecutor(64, "flow")


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call code of a flow's author. A plain function runs on a thread, as it may block."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments)
    loop = asyncio.get_running_loop()
    value = await loop.run_in_executor(THREADS, contextvars.copy_context().run, function, *arguments)
    return await value if inspect.isawaitable(value) else value  # As `return super().on_error(msg)` gives.
