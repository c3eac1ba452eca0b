"""Providers' errors, sorted by what can be done about them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import aiohttp
import msgspec

from builder.errors import PlatformError
from runtime import outbound

OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend_limit_exceeded")
BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|pass a valid API key|invalid_grant")
FILTERED = re.compile(r'"code": ?"content_filter"')
TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|prompt is too long|too many tokens|maximum number of tokens"
    r"|`inputs` tokens \+",
    re.I,
)


class ModelFailure(PlatformError):
    code = "model_error"
    status = 502

    def __init__(self, cause: str, code: str | None = None, *, temporary: bool = False, wait: float = 0) -> None:
        super().__init__(cause, code=code)
        self.temporary = temporary
        self.wait = wait
        """The seconds that the provider asked us to wait."""

    @property
    def is_outage(self) -> bool:
        """Whether the model is down, slow or out of quota, so that another one might answer."""
        return self.temporary or self.code in ("model_unreachable", "model_timeout", "model_quota")


def cut_off() -> ModelFailure:
    return ModelFailure("the stream ended before the answer was complete", temporary=True)


def silent(seconds: float) -> ModelFailure:
    return ModelFailure(f"it was silent for {seconds:g} s, which is the timeout", "model_timeout")


def filtered() -> ModelFailure:
    return ModelFailure("its content filter stopped the answer", "model_filtered")


def foreign(maker: str, error: Exception) -> ModelFailure:
    return ModelFailure(f"its answer is not in {maker}'s format ({error}). Check the address")


def in_mid_answer(body: bytes | bytearray, like_status: int = 500) -> ModelFailure:
    """An error inside a stream that began with 200."""
    return refusal(like_status, bytes(body), {}, "it broke off")


def refusal(status: int, body: bytes, headers: Mapping[str, str], lead: str = "") -> ModelFailure:
    text = body.decode(errors="replace")
    cause = f"{lead or f'it answered {status}'}: {message_in(text)}"
    if status == 402 or OUT_OF_CREDIT.search(text):
        return ModelFailure(cause, "model_quota")
    if status in (401, 403) or BAD_KEY.search(text):
        return ModelFailure(cause, "model_auth")
    if FILTERED.search(text):
        return ModelFailure(cause, "model_filtered")
    if status == 429 and "Request too large" not in text:  # That one alone is over the limit, so waiting is no use.
        wait = headers.get("retry-after", "")
        return ModelFailure(cause, "model_rate_limited", temporary=True, wait=int(wait) if wait.isdecimal() else 0)
    if status in (413, 429) or TOO_LONG.search(text):
        return ModelFailure(cause, "model_context")
    if 300 <= status < 400:
        return ModelFailure(f"it redirects to {headers.get('location')}. Put that address into the connection")
    return ModelFailure(cause, temporary=status in (408, 409) or status >= 500)


def message_in(body: str) -> str:
    """The sentence in an error's body, wherever this server puts it."""
    try:
        found = msgspec.json.decode(body)
    except msgspec.DecodeError, RecursionError:
        found = re.sub(r"<[^<>]*>", " ", body)
    if isinstance(found, list) and found:  # Google's.
        found = found[0]
    for key in ("error_description", "error", "detail", "message"):
        if isinstance(found, dict):
            found = found.get(key) or found
    return " ".join(str(found).split()) or "no reason given"


@contextmanager
def network_failures(seconds: float) -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise silent(seconds) from error
    except aiohttp.ClientConnectorError as error:
        cause = error.os_error.strerror or error.os_error
        lasting = outbound.was_refused(error) or isinstance(error, aiohttp.ClientSSLError)
        raise ModelFailure(f"it cannot be reached: {cause}", "model_unreachable", temporary=not lasting) from error
    except aiohttp.ClientError as error:
        raise ModelFailure("the connection broke before the answer was complete", temporary=True) from error
