"""Whether a call needs somebody's approval."""

import re
from typing import Any

from builder.spec import tools
from builder.spec.paths import look_up
from builder.spec.thresholds import NUMBER, TRUTHS, Threshold
from runtime.engine.comparisons import compare, number_of, text_of

ORDERINGS = {">": "greater_than", ">=": "greater_or_equal", "<": "less_than", "<=": "less_or_equal"}
STRICTNESS = ("none", "user", "staff")


def approver_of(spec: tools.Tool, arguments: dict[str, Any], *, public: bool) -> tools.Approver:
    if spec.approval_if and not any(may_hold(threshold, arguments) for threshold in spec.approval_if):
        return "none"
    return spec.approver(public=public)


def may_hold(threshold: str, arguments: dict[str, Any]) -> bool:
    """An argument that is missing or cannot be compared needs approval too."""
    path, sign, expected = Threshold.read(threshold)
    if (actual := look_up(arguments, path)) is None or isinstance(actual, list | dict):
        return True
    if sign in ORDERINGS:
        return not NUMBER.fullmatch(text_of(actual)) or compare(actual, ORDERINGS[sign], expected)
    if isinstance(actual, bool):
        return expected.lower() not in TRUTHS or (actual == TRUTHS[expected.lower()]) != (sign == "!=")
    is_same = text_of(actual).strip().casefold() == expected.casefold()
    if sign == "!=":
        return not compare(actual, "equals", expected)
    return is_same or (number_of(actual) is not None and number_of(actual) == number_of(expected))


def in_words(name: str) -> str:
    """`find_customer` and `FindCustomer` as "Find customer"."""
    words = re.findall(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W_A-Z]+|[A-Z]", name) or [name]
    text = " ".join(word if word.isupper() and len(word) > 1 else word.lower() for word in words)
    return text[:1].upper() + text[1:]
