"""Builders' regular expressions, bounded in size here and in time where they run."""

import math
from functools import lru_cache
from typing import Annotated

import regex
from pydantic import AfterValidator

from builder import limits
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


def checked(source: str) -> str:
    compile_pattern(source)
    return source


Pattern = Annotated[Text, AfterValidator(checked)]
