"""Tools that are HTTP requests. Each argument is escaped for the place it goes to."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import aiohttp
import msgspec
from w3lib.encoding import html_to_unicode
from yarl import URL

from builder import limits
from builder.spec import tools
from builder.spec.transports import PLACEHOLDER, Http, Value
from runtime import outbound
from runtime.tools import context
from runtime.tools.arguments import described
from runtime.tools.context import ToolContext
from runtime.tools.failures import OutcomeUnknown, ToolException
from runtime.tools.running import Arguments, Tool, as_text


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str
    is_success: bool

    @property
    def is_in_doubt(self) -> bool:
        """Whether the server may have done the work although it did not say so."""
        return not self.is_success and (self.status < 400 or self.status in (500, 502, 504))

    @property
    def fault(self) -> str:
        redirect = ", a redirect, which is not followed" if self.status < 400 else ""
        return f"The server answered with HTTP status {self.status}{redirect}."

    def for_model(self) -> str:
        """Raises `ToolException` or `OutcomeUnknown` unless it is a success."""
        if self.is_success:
            return self.text or f"Done (HTTP status {self.status})."
        raise (OutcomeUnknown if self.is_in_doubt else ToolException)(f"{self.fault} {self.text}".strip())


def build(spec: tools.Tool) -> Tool:
    assert spec.http
    http = spec.http

    async def call(arguments: Arguments) -> str:
        return (await request(http, arguments, reads=spec.reads)).for_model()

    return described(spec.name, spec.description, spec.parameters, spec, call)


async def request(http: Http, arguments: Arguments, *, reads: bool, content: tuple[str, bytes] | None = None) -> Answer:
    """`content` is a ready body, after its type."""
    now, placed = context.current(), set(http.arguments_placed())
    rest = {name: value for name, value in arguments.items() if name not in placed}
    headers = {"Idempotency-Key": now.idempotency_key}
    url, query, body = filled(http.url, arguments), await values_of(http.query, arguments, now), None
    if http.reads or http.body_argument or content:
        query = {
            name: value for name, value in rest.items() if name not in url.query and name not in http.query
        } | query
    if content:
        headers["Content-Type"], body = content
    elif not http.reads and (rest or http.method != "DELETE" or http.body_argument):
        data = arguments.get(http.body_argument) if http.body_argument else rest
        headers["Content-Type"], body = encoded(data, http.encoding)
    headers |= await headers_of(http.headers, arguments, now)
    whole_query = "&".join(filter(None, [url.raw_query_string, urlencode(list(pairs(query)), quote_via=quote)]))
    url = URL(f"{url.with_query(None).with_fragment(None)}?{whole_query}".removesuffix("?"), encoded=True)
    return await send(http.method, url, headers, body, reads=reads)


def filled(template: str, arguments: Arguments) -> URL:
    def escaped(name: str, is_in_path: bool) -> str:
        # Many servers decode a path before they resolve it, so an escaped "../" is not safe either.
        text = "" if (value := arguments.get(name)) is None else as_text(value)
        if is_in_path and (not text or {".", ".."} & set(re.split(r"[/\\;]", text))):
            raise ToolException(f"The argument {name} is part of an address, so it cannot be empty, . or ..")
        return quote(text, safe="")

    # The library escapes the builder's own text, but would take some of the escapes off an argument.
    names, mark = PLACEHOLDER.findall(template), uuid.uuid4().hex
    address, *texts = str(URL(PLACEHOLDER.sub(mark, template))).split(mark)
    for name, text in zip(names, texts, strict=False):
        address += escaped(name, "?" not in address) + text
    return URL(address, encoded=True)


async def values_of(values: Mapping[str, Value], arguments: Arguments, now: ToolContext) -> dict[str, Any]:
    """Without those whose argument the call leaves out."""
    found = {}
    for name, value in values.items():
        if value.argument:
            own = arguments.get(value.argument)
        elif value.bind:
            own = now.in_clear({name: now.bound(value.bind)}, {name: value.bind})[name]
        else:
            own = await now.secret(value.secret) if value.secret else ""
        if own is not None:
            found[name] = value.text + as_text(own) if value.text else own
    return found


async def headers_of(values: Mapping[str, Value], arguments: Arguments, now: ToolContext) -> dict[str, str]:
    headers = {name.title(): as_text(value) for name, value in (await values_of(values, arguments, now)).items()}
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


async def send(method: str, url: URL, headers: dict[str, str], body: bytes | None, *, reads: bool) -> Answer:
    """Raises `ToolException` if nothing was sent, and `OutcomeUnknown` if no whole answer came."""
    private = await context.current().resources.may_reach_privately(str(url))
    # A side effect reuses no connection anyway, and a plugin may send it from a loop that nobody tidies up.
    session = (
        nullcontext(outbound.session(private=private)) if reads else outbound.new_session(private=private, once=True)
    )
    try:
        async with (
            session as client,
            client.request(method, url, headers=headers, data=body, allow_redirects=False) as response,
        ):
            content = await outbound.read(response, limits.SERVICE_REPLY_BYTES)
    except aiohttp.ClientConnectorError as error:
        raise ToolException(f"{url.origin()} cannot be reached: {outbound.cause_of(error)}.") from None
    except aiohttp.ClientError:  # Its words hold the address, and so perhaps a key.
        raise OutcomeUnknown(f"The connection to {url.origin()} broke before the answer was complete.") from None
    # A byte order mark wins, and then the first of the two character sets.
    text = html_to_unicode(f"{response.headers.get('Content-Type')}; charset=utf-8", content)[1].strip()
    # After a POST, 303 means "done; look there".
    is_success = response.status < 300 or (response.status == 303 and method != "GET")
    return Answer(response.status, response.headers, text, is_success)
