"""What the clients of outside services share. Keys are secrets of the workspace, so none can spend another's."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from yarl import URL

from agentplatform.tools import OutcomeUnknown, request


def sample(what: str, secret: str = "") -> dict[str, str]:
    """The start of every result that is not real."""
    remedy = f" Real results need the secret {secret}." if secret else ""
    return {"sample": f"Sample data: {what}. Tell the user so.{remedy}"}


async def get(url: str, headers: dict[str, str], **query: Any) -> Any:
    return json.loads(await request("GET", str(URL(url).with_query(query)), headers=headers))


async def post(url: str, headers: dict[str, str], form: Mapping[str, Any]) -> Any:
    headers = headers | {"Content-Type": "application/x-www-form-urlencoded"}
    return json.loads(await request("POST", url, headers=headers, body=urlencode(form).encode()))


@contextmanager
def answers_of(service: str) -> Iterator[None]:
    """Around the reading of a service's answers. For a tool that only reads, an unknown outcome is a failure."""
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise OutcomeUnknown(f"{service} gave an answer that cannot be read: {error!r}") from error
