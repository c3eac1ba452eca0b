"""The filters that templates have beside Liquid's own."""

import uuid
from typing import Any

import liquid
import msgspec

from builder.errors import Invalid
from builder.spec.base import check_data


def as_json(context: liquid.FilterContext, value: Any) -> str:
    return msgspec.json.encode(None if context.is_nil(value) else value, enc_hook=dict).decode()


def from_json(value: Any) -> Any:
    """What a text spells in JSON. Anything else stays as it is."""
    try:
        check_data(data := msgspec.json.decode(value) if isinstance(value, str) else None)
    except msgspec.DecodeError, RecursionError, UnicodeError, Invalid:
        return value
    return data if isinstance(value, str) else value


def within_json(context: liquid.FilterContext, value: Any) -> str:
    """For the inside of a JSON string."""
    text = as_json(context, value) if isinstance(value, list | dict) else context.to_str(value, "")
    return as_json(context, text)[1:-1]


FILTERS: dict[str, liquid.Filter] = {
    "json": as_json,
    "parse_json": lambda context, value: from_json(value),
    "escape_json": within_json,
    "escape_expression": lambda context, value: context.to_str(value, "").translate(dict.fromkeys(b"(),")),
    "index_of": lambda context, value, part="": context.to_str(value, "").find(context.to_str(part, "")),
    "last_index_of": lambda context, value, part="": context.to_str(value, "").rfind(context.to_str(part, "")),
    # Made from the text and not at random, so that a turn which resumes gets the same.
    "uuid": lambda context, value: str(uuid.uuid5(uuid.NAMESPACE_OID, context.to_str(value, ""))),
}
