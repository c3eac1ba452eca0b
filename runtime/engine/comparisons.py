"""The operators of `dynamicvaluematcher`."""

import operator
import re
import time
from decimal import Decimal
from typing import Any

import msgspec

from builder import limits
from builder.spec.patterns import compile_pattern, in_time

ORDERINGS = {
    "greater_than": operator.gt,
    "greater_or_equal": operator.ge,
    "less_than": operator.lt,
    "less_or_equal": operator.le,
}
DATE, TIME = re.compile(r"\d{4}-\d\d-\d\d"), re.compile(r"\d\d?:\d\d(:\d\d)?")


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def number_of(value: Any) -> Decimal | None:
    text = text_of(value).strip()
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        return Decimal(text.replace(",", ""))
    return Decimal(text.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+|\d*[.,]\d+)(e[-+]?\d{1,3})?", text) else None


def date_of(value: Any) -> str | None:
    """ISO dates, with or without a time, are in order as text."""
    return text if DATE.match(text := text_of(value).strip()) else None


def time_of(value: Any) -> list[int] | None:
    return [*map(int, text.split(":")), 0][:3] if TIME.fullmatch(text := text_of(value).strip()) else None


def equals(actual: Any, expected: str) -> bool:
    """As text, so that the postcode 01234 is not 1234; but a stored number as a number."""
    if isinstance(actual, int | float) and not isinstance(actual, bool):
        return number_of(actual) == number_of(expected)
    return text_of(actual) == expected


def compare(actual: Any, name: str, expected: str) -> bool:
    """A value that is not set fails every comparison, and so passes their `not_` forms."""
    if name.startswith("not_"):
        return not compare(actual, name.removeprefix("not_"), expected)
    if actual is None:
        return False
    match name:
        case "exists":
            return actual is not False
        case "equals":
            return equals(actual, expected)
        case "contains":
            is_collection = isinstance(actual, list | dict)
            return any(equals(item, expected) for item in actual) if is_collection else expected in text_of(actual)
        case "starts_with":
            return text_of(actual).startswith(expected)
        case "ends_with":
            return text_of(actual).endswith(expected)
        case "matches":
            deadline = time.thread_time() + limits.PATTERN_SECONDS
            return in_time(compile_pattern(expected).search, text_of(actual), deadline)
    for read in (number_of, date_of, time_of):
        if (left := read(actual)) is not None and (right := read(expected)) is not None:
            return bool(ORDERINGS[name](left, right))
    return False
