from typing import TypeVar

import msgspec

T = TypeVar("T")


class Journal:
    """The results of what a turn has done: model replies and tool results.

    A resumed turn runs its steps again from the start, and takes from here whatever is already known.
    """

    def __init__(self, stored: str = "") -> None:
        self.entries = msgspec.json.decode(stored, type=dict[str, msgspec.Raw]) if stored else {}
        self.changed = False

    def read(self, key: str, kind: type[T]) -> T | None:
        return msgspec.json.decode(self.entries[key], type=kind) if key in self.entries else None

    def write(self, key: str, result: object) -> None:
        self.entries[key] = msgspec.Raw(msgspec.json.encode(result))
        self.changed = True

    def dump(self) -> str:
        self.changed = False
        return msgspec.json.encode(self.entries).decode()
