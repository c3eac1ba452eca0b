"""Builders' regular expressions, bounded in size and in time."""

import math
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

import regex
from pydantic import AfterValidator

from builder import limits
from builder.errors import PlatformError
from builder.spec.base import Text


@lru_cache(maxsize=4096)
def compile_pattern(source: str) -> regex.Pattern[str]:
    """Raises `ValueError` with the reason."""
    if len(source) > limits.PATTERN_CHARACTERS:
        raise ValueError(f"is longer than {limits.PATTERN_CHARACTERS:,} characters")
    # The compiler unrolls counted repeats, so nested ones multiply in memory.
    if math.prod(int(count) or 1 for count in regex.findall(r"\{\s*(\d+)", source)) > limits.PATTERN_REPEATS:
        raise ValueError(f"repeats too much: its counts multiply to over {limits.PATTERN_REPEATS:,}")
    try:
        return regex.compile(source, regex.IGNORECASE)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None


def in_time(match: Callable[..., object], text: str, deadline: float) -> bool:
    """Whether a pattern's `search` or `fullmatch` finds something before this thread's CPU clock reaches `deadline`."""
    try:
        return bool(match(text, timeout=max(deadline - time.thread_time(), 0)))
    except TimeoutError:
        cause = f"A regular expression took too long: it may run for {limits.PATTERN_SECONDS} s."
        raise PlatformError(cause, code="pattern_timeout") from None


def checked(source: str) -> str:
    compile_pattern(source)
    return source


Pattern = Annotated[Text, AfterValidator(checked)]
