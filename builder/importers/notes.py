"""What an importer notes beside the agent that it makes: warnings, and the keys that it found."""

import itertools
import re
from collections.abc import Collection, Iterator
from typing import Any

from builder import crypto
from builder.importers import keys
from builder.models import Connection, Secret
from builder.spec.agent import slug_of

HIDDEN = "••••••••"
PLACES_NAMED = 5
SHORTEST_KEY = 8
"""A shorter one is as likely to be an ordinary word, so it is not looked for in other places."""


class Notes:
    """It only reads the workspace. The secrets are stored when the agent is deployed."""

    def __init__(self, workspace_id: int) -> None:
        self.workspace_id = workspace_id
        self.warnings: list[str] = []
        self.secrets: dict[str, str] = {}

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def secret(self, wanted: str, value: str) -> str:
        """Keep a key, and return the name of its secret: `wanted`, numbered if that name holds another value."""
        stem, value = slug_of(wanted), value.strip()
        if known := next((name for name, kept in self.secrets.items() if kept == value), None):
            return known
        rows = Secret.objects.within(self.workspace_id).filter(name__startswith=stem)
        taken = {row.name: crypto.unseal(row.sealed_value) for row in rows} | self.secrets
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(name for name in names if taken.get(name, value) == value)
        self.secrets[name] = value
        self.warn(f'A key in the file is kept as the secret "{name}".')
        return name

    def model(self, name: str, providers: Collection[str]) -> dict[str, Any]:
        """The `connection` and `name` for a model that a connection to one of `providers` would serve."""
        connections = list(Connection.objects.within(self.workspace_id).order_by("-is_default", "id"))
        for each in connections:
            if each.provider in providers or (name and each.model == name):
                return {"connection": "" if each.is_default else each.name, "name": name}
        wanted = f'the model "{name}"' if name else "the model"
        if providers:
            wanted += f" ({' or '.join(providers)})"
        self.warn(f"There is no connection for {wanted}, so the default connection answers in its place.")
        return {"name": name} if connections and not connections[0].model else {}

    def find_strays(self, data: dict[str, Any]) -> None:
        """A key may also stand where no importer expects one, as in a prompt. Keep it, and say where it stood."""
        texts = list(placed_texts(data))
        for key in dict.fromkeys(key for _, text in texts for key in keys.in_prose(text)):
            self.secret(f"{data['name'][-40:]} key", key)
        for name, key in self.distinct().items():
            if places := list(dict.fromkeys(place for place, text in texts if key in text)):
                more = f" and {len(places) - PLACES_NAMED} more" if len(places) > PLACES_NAMED else ""
                self.warn(
                    f'The key "{name}" is blanked out where it stood in {"; ".join(places[:PLACES_NAMED])}{more}.'
                )

    def distinct(self) -> dict[str, str]:
        return {name: key for name, key in self.secrets.items() if is_distinct(key, name)}

    def without_keys(self, data: Any) -> Any:
        found = sorted(self.distinct().values(), key=len, reverse=True)
        return blanked(data, re.compile("|".join(map(re.escape, found)))) if found else data


def placed_texts(data: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """Each text with its place, such as: team "Orders" > prompt."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield place, str(key)
            yield from placed_texts(value, f"{place} > {key}" if place else key)
    elif isinstance(data, list):
        for number, item in enumerate(data, 1):
            name = (item.get("name") or item.get("action")) if isinstance(item, dict) else ""
            yield from placed_texts(item, f'{place} "{name}"' if name else f"{place} {number}")
    elif isinstance(data, str):
        yield place, data


def is_distinct(key: str, name: str) -> bool:
    """The password "password" must not blank out the name of its own field."""
    return len(key) >= SHORTEST_KEY and key.lower() not in name


def blanked(data: Any, keys: re.Pattern[str]) -> Any:
    if isinstance(data, dict):
        return {blanked(key, keys): blanked(value, keys) for key, value in data.items()}
    if isinstance(data, list):
        return [blanked(item, keys) for item in data]
    return keys.sub(HIDDEN, data) if isinstance(data, str) else data
