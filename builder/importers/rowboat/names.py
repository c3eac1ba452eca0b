"""Rowboat tells names apart by their letter case, and allows any name for a tool."""

import itertools
from collections.abc import Iterable
from typing import Protocol

from builder.importers.notes import Notes


class Named(Protocol):
    @property
    def name(self) -> str: ...


class Names:
    """Gives out names that differ in more than their case."""

    def __init__(self, *reserved: str) -> None:
        self.taken = {name.casefold() for name in reserved}

    def free(self, wanted: str) -> str:
        numbered = (f"{wanted[:58]}_{number}" for number in itertools.count(2))
        name = next(each for each in itertools.chain([wanted], numbered) if each.casefold() not in self.taken)
        self.taken.add(name.casefold())
        return name


def by_name[T: Named](parts: Iterable[T], kind: str, notes: Notes) -> dict[str, T]:
    found: dict[str, T] = {}
    for part in parts:
        if found.setdefault(part.name, part) != part:
            notes.warn(f'There are two {kind}s called "{part.name}". Only the first is imported.')
    return found
