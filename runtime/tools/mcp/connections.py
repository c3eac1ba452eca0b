"""Open connections to MCP servers. Each lives in a task of its own, as the SDK must open and close it in one."""

import asyncio
import contextvars
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from typing import Any, NamedTuple

import httpx2
import msgspec
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from builder import limits
from runtime import outbound
from runtime.tools import local_servers
from runtime.tools.context import Resources
from runtime.tools.failures import ToolException
from runtime.tools.mcp.listing import Listed, tools_of
from runtime.tools.mcp.transport import Guarded

START_SECONDS = 60
RELIST_SECONDS = 60
IDLE_SECONDS = 300
CLOSE_SECONDS = 5
MOST_KEPT = 200


class Target(NamedTuple):
    """Only calls with an equal one share a connection, so it holds all that tells a server who is asking."""

    resources: Resources
    server: str
    url: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    private: bool = False
    once: bool = False

    @property
    def label(self) -> str:
        return f"The MCP server {self.server}"


pool: dict[tuple[asyncio.AbstractEventLoop, Target], Connection] = {}
"""Those that take new calls, the one unused for longest first."""
alive: set[Connection] = set()


class Connection:
    def __init__(self, target: Target) -> None:
        self.target, self.key = target, (asyncio.get_running_loop(), target)
        self.tools: dict[str, Listed] = {}
        self.client: Client | None = None
        self.trouble = "the connection was closed"
        self.has_exited: Callable[[], bool] = lambda: False
        self.settled, self.retired, self.calls = asyncio.Event(), asyncio.Event(), set[object]()
        self.begun = self.used = time.monotonic()
        # It outlives the turn that opened it, so it must not hold on to that turn's context.
        self.task = asyncio.create_task(self.live(), context=contextvars.Context())
        self.task.add_done_callback(lambda _: alive.discard(self))
        alive.add(self)

    async def ready(self) -> Client:
        """Raises `ToolException` if the server cannot be used."""
        await self.settled.wait()
        if not self.client:
            raise ToolException(f"{self.target.label} cannot be used: {self.trouble}.")
        return self.client

    @asynccontextmanager
    async def calling(self) -> AsyncIterator[Client]:
        """It is not closed under a call, whose outcome would become unknown."""
        self.calls.add(call := object())
        try:
            yield await self.ready()
        finally:
            self.calls.discard(call)

    def retire(self) -> None:
        if pool.get(self.key) is self:
            del pool[self.key]
        self.retired.set()

    async def live(self) -> None:
        try:
            async with asyncio.timeout(START_SECONDS) as limit, AsyncExitStack() as stack:
                client = Client(await self.transport(stack), cache=None, validate_tool_results=False)
                await stack.enter_async_context(client)
                self.tools, self.client = await tools_of(client), client
                limit.reschedule(None)
                self.settled.set()
                await self.stay_open(client)
                limit.reschedule(asyncio.get_running_loop().time() + CLOSE_SECONDS)
        except Exception as error:
            self.trouble = cause_of(error)
        finally:
            self.client = None
            self.retire()
            self.settled.set()

    async def transport(self, stack: AsyncExitStack) -> Any:
        target = self.target
        if target.url:
            guarded = Guarded(target.url, private=target.private, once=target.once)
            headers = [(name.encode(), value.encode()) for name, value in target.headers]
            http = httpx2.AsyncClient(transport=guarded, headers=headers, trust_env=False)
            options: dict[str, Any] = {"keep_open_on_network_error": True, "max_sse_event_size": limits.FETCH_BYTES}
            return streamable_http_client(target.url, http_client=await stack.enter_async_context(http), **options)
        if not (command := local_servers.configured().get(target.server)):
            raise ToolException(f"no administrator has listed it in {local_servers.VARIABLE}")
        streams: Any = await stack.enter_async_context(
            stdio_client(StdioServerParameters(**msgspec.structs.asdict(command)))
        )
        self.has_exited = lambda: not streams[0].statistics().open_send_streams
        return nullcontext(streams)

    async def stay_open(self, client: Client) -> None:
        """Lists the tools again in the background, so that no turn waits for that."""
        with suppress(Exception):  # The next turn connects anew, and reports what is wrong.
            while time.monotonic() - self.used < IDLE_SECONDS and not await is_set(self.retired, RELIST_SECONDS):
                self.tools = await asyncio.wait_for(tools_of(client), START_SECONDS)
        self.retire()
        while self.calls:  # noqa: ASYNC110
            await asyncio.sleep(0.1)


async def is_set(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


def cause_of(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return cause_of(error.exceptions[0])
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, OSError):
        return f"its command did not start ({error.strerror})"
    if isinstance(error, MCPError | ToolException | httpx2.TransportError):
        return str(error.__cause__ or error).rstrip(".")
    return "its answer is not valid MCP"


def connection_to(target: Target) -> Connection:
    """The kept one, or a new one that may still be opening."""
    key = (loop := asyncio.get_running_loop(), target)
    if key in pool and pool[key].has_exited():
        pool[key].retire()
    pool[key] = connection = pool.pop(key, None) or Connection(target)
    connection.used = time.monotonic()
    if len(pool) > MOST_KEPT:
        next(each for each in list(pool.values()) if each.key[0] is loop).retire()
    return connection


async def close() -> None:
    ours = [each for each in list(alive) if each.key[0] is asyncio.get_running_loop()]
    for connection in ours:
        connection.retire()
        if connection.calls or not connection.client:
            connection.task.cancel()
    if ours:
        await asyncio.wait([each.task for each in ours], timeout=CLOSE_SECONDS)


outbound.closers.append(close)
