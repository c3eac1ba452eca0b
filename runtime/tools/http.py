"""Tools that are HTTP requests. Each argument is escaped for the place it goes to."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import msgspec
from langchain_core.tools import ToolException
from yarl import URL

from builder import limits
from builder.spec import tools
from builder.spec.transports import PLACEHOLDER, Http, Value
from runtime import outbound
from runtime.tools import context
from runtime.tools.arguments import described
from runtime.tools.context import ToolContext
from runtime.tools.running import Arguments, OutcomeUnknown, Tool, as_text

IN_DOUBT = (500, 502, 504)
"""After these the server may have done the work all the same."""


def build(spec: tools.Tool) -> Tool:
    assert spec.http
    return described(spec.name, spec.description, spec.parameters, spec, partial(request, spec.http, reads=spec.reads))


async def request(http: Http, arguments: Arguments, *, reads: bool) -> str:
    now, placed = context.current(), set(http.arguments_placed())
    rest = {name: value for name, value in arguments.items() if name not in placed}
    headers = {"Idempotency-Key": now.idempotency_key} | await headers_of(http.headers, arguments, now)
    query, body = await values_of(http.query, arguments, now), None
    if http.reads or http.body_argument:
        query = {name: value for name, value in rest.items() if name not in URL(http.url).query} | query
    if not http.reads and (rest or http.method != "DELETE" or http.body_argument):
        content = arguments.get(http.body_argument) if http.body_argument else rest
        kind, body = encoded(content, http.encoding)
        headers = {name.title(): value for name, value in ({"Content-Type": kind} | headers).items()}
    url = filled(http.url, arguments).extend_query(list(pairs(query)))
    return await send(http.method, url, headers, body, reads=reads)


def filled(template: str, arguments: Arguments) -> URL:
    def escaped(found: re.Match[str]) -> str:
        # Many servers decode a path before they resolve it, so an escaped "../" is not safe either.
        text = "" if (value := arguments.get(found[1])) is None else as_text(value)
        if "?" not in template[: found.start()] and (not text or {".", ".."} & set(re.split(r"[/\\]", text))):
            raise ToolException(f"The argument {found[1]} is part of an address, so it cannot be empty, . or ..")
        return quote(text, safe="")

    return URL(PLACEHOLDER.sub(escaped, template))


async def values_of(values: Mapping[str, Value], arguments: Arguments, now: ToolContext) -> dict[str, Any]:
    """Without those whose argument the call leaves out."""
    found = {}
    for name, value in values.items():
        if value.argument:
            own = arguments.get(value.argument)
        else:
            own = await now.secret(value.secret) if value.secret else now.bound(value.bind) if value.bind else ""
        if own is not None:
            found[name] = value.text + as_text(own) if value.text else own
    return found


async def headers_of(values: Mapping[str, Value], arguments: Arguments, now: ToolContext) -> dict[str, str]:
    headers = {name: as_text(value) for name, value in (await values_of(values, arguments, now)).items()}
    for name, value in headers.items():
        if not value.isprintable():
            raise ToolException(f"The header {name} cannot hold a line break or a control character.")
    return headers


def encoded(content: Any, encoding: str) -> tuple[str, bytes]:
    if encoding == "form" and isinstance(content, dict):
        return "application/x-www-form-urlencoded", urlencode(list(pairs(content))).encode()
    return "application/json", msgspec.json.encode(content)


def pairs(values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A list repeats its name, and an object's keys go into brackets."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from pairs({f"{name}[{key}]": each for key, each in value.items()})
        elif isinstance(value, list):
            for at, each in enumerate(value):
                yield from pairs({f"{name}[{at}]" if isinstance(each, dict | list) else name: each})
        elif value is not None:
            yield name, as_text(value)


async def send(method: str, url: URL, headers: dict[str, str], body: bytes | None, *, reads: bool) -> str:
    """The answer's text. Raises `ToolException` if it failed, and `OutcomeUnknown` if that cannot be told."""
    private = await context.current().resources.may_reach_privately(str(url))
    client = outbound.session(private=private, once=not reads)
    try:
        async with client.request(method, url, headers=headers, data=body, allow_redirects=False) as response:
            content = await outbound.read(response, limits.SERVICE_REPLY_BYTES)
            text = content.decode(response.get_encoding() if response.charset else "utf-8", "replace").strip()
    except aiohttp.ClientConnectorError as error:
        raise ToolException(
            f"{url.origin()} cannot be reached: {error.os_error.strerror or 'no connection'}."
        ) from None
    except aiohttp.ClientError:  # Its words hold the address, and so perhaps a key.
        raise OutcomeUnknown(f"The connection to {url.origin()} broke before the answer was complete.") from None
    # After a POST, 303 means "done; look there".
    if response.status < 300 or (response.status == 303 and method != "GET"):
        return text or f"Done (HTTP status {response.status})."
    if response.status < 400:
        raise OutcomeUnknown(f"The server answered {response.status}, a redirect, which tools do not follow.")
    failure = OutcomeUnknown if response.status in IN_DOUBT else ToolException
    raise failure(f"The server answered with HTTP status {response.status}: {text}")
