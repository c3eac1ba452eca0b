"""The one door for outbound HTTP. The address is checked where the socket is made: after DNS, at every connect."""

import asyncio
import errno
import socket
from collections.abc import Awaitable, Callable

import aiohttp

from builder.addresses import is_public

USER_AGENT = "agentplatform"
sessions: dict[tuple[asyncio.AbstractEventLoop, bool, bool], aiohttp.ClientSession] = {}
closers: list[Callable[[], Awaitable[None]]] = []
"""Each ends what it keeps open on the running event loop, while the clients can still say goodbye for it."""


def public_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, (ip, *_) = address
    if not is_public(str(ip)):
        raise OSError(errno.EACCES, f"{ip} is a private address, which no administrator has allowed")
    return socket.socket(family, kind, protocol)


async def never_resend(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """On these two errors aiohttp would send a GET, PUT or DELETE a second time."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError("The connection broke.") from error


def session(*, private: bool, once: bool = False) -> aiohttp.ClientSession:
    """This event loop's client. Leave to reach a private address is for one origin, so follow no redirect with it.

    `once` is for side effects. Each gets a new connection, as a kept one that has just closed would leave it in doubt.
    Timeouts are the caller's.
    """
    key = (asyncio.get_running_loop(), private, once)
    if key not in sessions:
        sessions[key] = new_session(private=private, once=once)
    return sessions[key]


def new_session(*, private: bool, once: bool) -> aiohttp.ClientSession:
    """Like `session`, but the caller closes it."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, force_close=once, socket_factory=None if private else public_socket),
        middlewares=[never_resend] if once else [],
        timeout=aiohttp.ClientTimeout(sock_connect=30),
        cookie_jar=aiohttp.DummyCookieJar(),  # Workspaces share the client.
        headers={"User-Agent": USER_AGENT},
    )


def was_refused(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno == errno.EACCES


def cause_of(error: aiohttp.ClientConnectorError) -> str:
    """Without the address, which may hold a key."""
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its host name was not found"
    if isinstance(error, aiohttp.ClientSSLError):
        return "its TLS certificate or settings are not valid"
    return "it is a private address, which no administrator has allowed" if was_refused(error) else "no connection"


async def close() -> None:
    for closer in closers:
        await closer()
    for key in [key for key in sessions if key[0] is asyncio.get_running_loop()]:
        await sessions.pop(key).close()


def run[T](work: Awaitable[T]) -> T:
    """For a thread without an event loop. It blocks, and then closes what the work opened."""

    async def closing() -> T:
        try:
            return await work
        finally:
            await close()

    return asyncio.run(closing())


async def read(response: aiohttp.ClientResponse, most: int) -> bytes:
    """The body, or its first `most` bytes."""
    try:
        return await response.content.readexactly(most)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
