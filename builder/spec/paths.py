"""Paths into a turn's values, such as `properties.order.items[0]`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from builder.spec.base import Name, suggestion

ROOTS = ("properties", "context", "memory", "user", "conversation")
PATH = re.compile(r"[^.\[\]]+(\.[^.\[\]]+|\[\d+\])*")
PART = re.compile(r"\[(\d+)\]|([^.\[\]]+)")


def look_up(values: Any, path: str) -> Any:
    """The value at `path`, or None. It follows keys, list positions and `size` only, never attributes."""
    for position, key in PART.findall(path):
        if key and isinstance(values, Mapping):
            values = values.get(key)
        elif position and isinstance(values, list) and int(position) < len(values):
            values = values[int(position)]
        elif key == "size" and isinstance(values, list | str):
            values = len(values)
        else:
            return None
    return values


def items_at(values: Any, path: str) -> list[Any]:
    found = look_up(values, path)
    return found if isinstance(found, list) else [] if found is None else [found]


def checked(path: str) -> str:
    if not PATH.fullmatch(path):
        raise ValueError("must be a path such as properties.city or context.items[0]")
    if (root := re.split(r"[.\[]", path)[0]) not in ROOTS:
        raise ValueError(f'cannot start with "{root}". {suggestion(root, ROOTS)}')
    return path


Path = Annotated[Name, AfterValidator(checked), Field(json_schema_extra={"suggest": "values"})]
EachItem = Annotated[Path | None, Field(title="Once for each item of", description="Templates read it as item.")]
