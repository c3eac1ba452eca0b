"""What differs between two specs of an agent, setting by setting."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from builder.spec.agent import AgentSpec
from builder.spec.base import Spec
from builder.spec.short_form import shorten

Path = tuple[str | int, ...]


class Change(NamedTuple):
    path: Path
    before: Any
    """Plain data. None for what was added, as `after` is for what was removed."""
    after: Any


def alike(old: AgentSpec, new: AgentSpec) -> tuple[Spec, Spec]:
    """Both in the short form, if both have one."""
    old_short, new_short = shorten(old), shorten(new)
    return (old_short, new_short) if old_short and new_short else (old, new)


def between(old: Any, new: Any, path: Path = ()) -> Iterator[Change]:
    if old == new:
        return
    if isinstance(old, Spec) and type(old) is type(new):
        for name in type(old).model_fields:
            yield from between(getattr(old, name), getattr(new, name), (*path, name))
    elif isinstance(old, list) and isinstance(new, list) and isinstance([*old, *new][0], Spec):
        yield from between_lists(old, new, path)
    else:
        yield Change(path, plain(old), plain(new))


def between_lists(old: list[Spec], new: list[Spec], path: Path) -> Iterator[Change]:
    """An item that is put in or taken out does not make all after it differ."""
    matcher = SequenceMatcher(None, [each.model_dump_json() for each in old], [each.model_dump_json() for each in new])
    for _, old_start, old_end, start, end in matcher.get_opcodes():
        for at, (before, after) in enumerate(zip_longest(old[old_start:old_end], new[start:end]), start):
            is_same_item = getattr(before, "name", None) == getattr(after, "name", None)
            if is_same_item or before is None or after is None:
                yield from between(before, after, path if after is None else (*path, at))
            else:
                yield Change((*path, at), plain(before), plain(after))


def plain(value: Any) -> Any:
    return value.dump() if isinstance(value, Spec) else value
