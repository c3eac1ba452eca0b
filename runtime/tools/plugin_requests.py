"""The guarded client, for plugins."""

from collections.abc import Mapping

from yarl import URL

lazy from runtime.tools.http import send


async def request(method: str, url: str, *, headers: Mapping[str, str] | None = None, body: bytes | None = None) -> str:
    """The answer's text. It is sent once, and raises `ToolException` or `OutcomeUnknown` as an HTTP tool would."""
    return (await send(method.upper(), URL(url), dict(headers or {}), body, reads=False)).for_model()
