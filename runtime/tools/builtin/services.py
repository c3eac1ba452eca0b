"""Calls a search or weather service."""

from collections.abc import Mapping
from typing import Any

import msgspec

from builder import limits
from builder.services import SERVICES, Access
from runtime import outbound
from runtime.tools.builtin.fetching import Unreachable, body_of, reaching


def keyless(name: str, configured: Mapping[str, Access]) -> Access:
    """A service that works without being set up."""
    return configured.get(name) or Access(SERVICES[name].label, SERVICES[name].default_url)


async def ask[T](access: Access, path: str, shape: type[T], method: str = "GET", **request: Any) -> T:
    """The service's JSON answer. No redirect is followed, for the key is bound to its address."""
    client = outbound.session(private=access.private)
    async with (
        reaching(access.label),
        client.request(method, access.url + path, allow_redirects=False, **request) as response,
    ):
        if response.status != 200:
            raise Unreachable(f"{access.label} {refusal(access, response.status)} (HTTP status {response.status}).")
        body = await body_of(response, limits.SERVICE_REPLY_BYTES, access.label)
    if access.key:
        body = body.replace(access.key.encode(), b"[key]")
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        raise Unreachable(f"{access.label} did not answer in its usual format.") from None


def refusal(access: Access, status: int) -> str:
    if status in (402, 429, 432, 433):
        return "is over its rate limit or quota; try again later"
    if status in (401, 403, 422) and access.key:
        return "refused the key or the request; check the key under Search and weather in the admin"
    if status == 403:
        return "refused the request; its settings must allow answers in JSON"
    if 300 <= status < 400:
        return "has moved; correct its address under Search and weather in the admin"
    return "failed"
