"""Parses untrusted input in another process, which holds no GIL of ours and can be killed.

The modules of the functions that run there import no LangChain, which would be slow to load.
"""

import asyncio
import resource
import sys
from collections.abc import Callable
from weakref import WeakValueDictionary

import anyio.to_process
from anyio.lowlevel import RunVar

from builder import limits
from builder.errors import PlatformError
from runtime.tools import context

places: RunVar[asyncio.Semaphore] = RunVar("parser_places")
conversations: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


async def isolated[*Arguments](function: Callable[[*Arguments], str], *arguments: *Arguments) -> str:
    """A conversation gets one process at a time, so that its parallel calls leave the rest to others."""
    if not places.get(None):
        places.set(asyncio.Semaphore(limits.PARSER_PROCESSES))
    async with conversations.setdefault(context.current().conversation, asyncio.Lock()), places.get():
        return await apart(function, *arguments)


async def apart[*Arguments](
    function: Callable[[*Arguments], str], *arguments: *Arguments, is_large: bool = False
) -> str:
    """`is_large` gives it the time and memory for a whole document."""
    seconds = limits.READER_SECONDS if is_large else limits.PARSER_SECONDS
    memory = limits.READER_MEMORY_BYTES if is_large else limits.PARSER_MEMORY_BYTES
    try:
        with anyio.fail_after(seconds):
            unlimited = anyio.CapacityLimiter(1)  # Waiting in anyio's own queue would count towards the time.
            return await anyio.to_process.run_sync(
                confined, function, arguments, seconds, memory, cancellable=True, limiter=unlimited
            )
    except TimeoutError:
        cause = f"takes more than {seconds} seconds to read"
    except MemoryError, anyio.BrokenWorkerProcess:
        cause = "takes too much memory to read"
    except RecursionError:
        cause = "is nested too deeply"
    raise PlatformError(f"The input {cause}. Use a smaller or simpler one.")


def confined(function: Callable[..., str], arguments: tuple[object, ...], seconds: int, memory: int) -> str:
    if sys.platform == "linux":  # macOS does not enforce it.
        lower(resource.RLIMIT_AS, memory)
    # This ends a runaway whose server has died and so cannot kill it.
    lower(resource.RLIMIT_CPU, int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + 2 * seconds)
    lower(resource.RLIMIT_CORE, 0)
    # A broken font or escape can leave half of a surrogate pair, which cannot be stored.
    return function(*arguments).encode(errors="replace").decode()


def lower(limit: int, most: int) -> None:
    resource.setrlimit(limit, (most, resource.getrlimit(limit)[1]))
