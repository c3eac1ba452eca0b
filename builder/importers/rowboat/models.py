"""Rowboat names a model as OpenAI does, or as a gateway does: `google/gemini-2.5-flash`."""

import re
from typing import Any

from builder.importers.notes import Notes
from builder.models import Connection

FAMILIES = {
    r"(?:openai/)?((?:gpt-|chatgpt-|o\d).*)": ["openai"],
    r"(?:anthropic/)?(claude.*)": ["anthropic"],
    r"(?:google/|gemini/)?(gemini-.*)": ["gemini", "gemini-vertex"],
}


class Models:
    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.connections = list(Connection.objects.within(notes.workspace_id))

    def choice(self, name: str) -> dict[str, Any]:
        if not name:
            return {}
        if not any(each.model == name for each in self.connections):
            for pattern, providers in FAMILIES.items():
                if found := re.fullmatch(pattern, name):
                    return self.notes.model(found[1], providers)
        return self.notes.model(name, [])

    def beside(self, main: dict[str, Any], choice: dict[str, Any]) -> dict[str, Any]:
        """A member inherits what it leaves out, so one that is meant for the default connection may have to say so."""
        default = next((each.name for each in self.connections if each.is_default), "")
        would_inherit = main.get("connection") or (main.get("name") and not choice.get("name"))
        return choice | {"connection": default} if would_inherit and not choice.get("connection") else choice
