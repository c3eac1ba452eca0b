import asyncio
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from runtime.tools.loops import on_plugin_loop

THREADS = ThreadPoolExecutor(64, "flow")


async def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call code of a flow's author. It may block, so none of it runs on the server's loop."""
    if inspect.iscoroutinefunction(function):
        is_ours = function.__module__.startswith("runtime.")
        return await (function(*arguments) if is_ours else on_plugin_loop(function(*arguments)))
    loop = asyncio.get_running_loop()
    value = await loop.run_in_executor(THREADS, contextvars.copy_context().run, function, *arguments)
    return await value if inspect.isawaitable(value) else value  # As `return super().on_error(msg)` gives.
