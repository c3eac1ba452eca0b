"""The filters that templates have beside Liquid's own."""

import re
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
lazy import liquid

from builder import limits
from builder.errors import Invalid
from builder.spec.base import check_data


def json_of(value: Any) -> str:
    return msgspec.json.encode(value, enc_hook=dict).decode()


def as_json(context: liquid.FilterContext, value: Any) -> str:
    return json_of(None if context.is_nil(value) else value)


def entries(context: liquid.FilterContext, value: Any) -> Any:
    """What a loop goes through: an object's keys with their values, or the numbers from 1 up to a number."""
    if type(value) is int:
        return list(range(1, min(value, limits.TEMPLATE_LOOPS + 1) + 1))
    if isinstance(value, Mapping):
        return [{"key": key, "value": each} for key, each in value.items()]
    return value


def from_json(value: Any) -> Any:
    """What a text spells in JSON. Anything else stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        check_data(data := msgspec.json.decode(value))
    except msgspec.DecodeError, RecursionError, UnicodeError, Invalid:
        return value
    return data


def within_json(context: liquid.FilterContext, value: Any) -> str:
    """For the inside of a JSON string."""
    text = as_json(context, value) if isinstance(value, list | dict) else context.to_str(value, "")
    return as_json(context, text)[1:-1]


def escape_markdown(value: Any) -> str:
    """One line that a Markdown renderer shows as it was typed."""
    return re.sub(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split()))


def of_texts(apply: Callable[..., Any]) -> liquid.Filter:
    def with_texts(context: liquid.FilterContext, *values: Any) -> Any:
        return apply(*(context.to_str(each, "") for each in values))

    return with_texts


def parse_json(context: liquid.FilterContext, value: Any) -> Any:
    return from_json(value)


FILTERS: dict[str, liquid.Filter] = {
    "json": as_json,
    "parse_json": parse_json,
    "entries": entries,
    "escape_json": within_json,
    "escape_markdown": of_texts(escape_markdown),
    "escape_expression": of_texts(lambda text: re.sub("[(),]", "", text)),
    "index_of": of_texts(lambda text, part: text.find(part)),
    "last_index_of": of_texts(lambda text, part: text.rfind(part)),
    # Made from the text and not at random, so that a turn which resumes gets the same.
    "uuid": of_texts(lambda text: str(uuid.uuid5(uuid.NAMESPACE_OID, text))),
}
