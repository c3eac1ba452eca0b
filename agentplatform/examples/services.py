"""What the clients of outside services share."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from yarl import URL

from agentplatform.tools import OutcomeUnknown, current
from builder.errors import PlatformError


async def key_named(name: str) -> str:
    """Empty if there is none. It is the workspace's secret, so that no workspace can spend another's key."""
    try:
        return await current().secret(name)
    except PlatformError:
        return ""


def sample(what: str, secret: str = "") -> dict[str, str]:
    """The start of every result that is not real."""
    remedy = f" Real results need the secret {secret}." if secret else ""
    return {"sample": f"Sample data: {what}. Tell the user so.{remedy}"}


async def get(url: str, headers: dict[str, str], **query: Any) -> Any:
    from runtime.tools.http import send  # Slow to import, and every command loads this module.

    answer = await send("GET", URL(url).with_query(query), headers, None, reads=True)
    return json.loads(answer.for_model())


async def post(url: str, headers: dict[str, str], form: Mapping[str, Any]) -> Any:
    from runtime.tools.http import send

    headers = headers | {"Content-Type": "application/x-www-form-urlencoded"}
    answer = await send("POST", URL(url), headers, urlencode(form).encode(), reads=False)
    return json.loads(answer.for_model())


@contextmanager
def answers_of(service: str) -> Iterator[None]:
    """Around the reading of a service's answers. For a tool that only reads, an unknown outcome is a failure."""
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise OutcomeUnknown(f"{service} gave an answer that cannot be read: {error!r}") from error
