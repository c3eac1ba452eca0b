import msgspec


class Journal:
    """The results of what a turn has done: model replies and tool results.

    A resumed turn runs its steps again from the start, and takes from here whatever is already known.
    """

    def __init__(self, stored: str = "") -> None:
        self.entries = msgspec.json.decode(stored, type=dict[str, msgspec.Raw]) if stored else {}
        self.changed = False
        self.unread = set(self.entries)
        """Empty once the turn has caught up with what it had done, or has gone another way."""

    def read[T](self, key: str, kind: type[T]) -> T | None:
        self.unread.discard(key)
        return msgspec.json.decode(self.entries[key], type=kind) if key in self.entries else None

    def write(self, key: str, result: object) -> None:
        if key not in self.entries:
            self.unread.clear()
        self.entries[key] = msgspec.Raw(msgspec.json.encode(result))
        self.changed = True

    def dump(self) -> str:
        self.changed = False
        return msgspec.json.encode(self.entries).decode()
