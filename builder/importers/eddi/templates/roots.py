"""Where the values that EDDI's paths name are found here."""

from dataclasses import dataclass, field

from builder.importers.eddi.templates.formulas import Untranslatable

Keys = list[str | int]
CALLS, TASKS = ("httpCalls", "apiCalls"), ("langchain", "llm")
HOLDERS = ("valueString", "valueObject", "valueList", "valueInt", "valueFloat", "valueBoolean")
"""EDDI's record of a property has its value under one of these."""


@dataclass
class Roots:
    """What one agent adds to the names that every agent has."""

    responses: set[str] = field(default_factory=set)
    headers: set[str] = field(default_factory=set)
    answers: dict[str, Keys] = field(default_factory=dict)
    """Where the answer of each LangChain task is."""
    keys: dict[str, str] = field(default_factory=dict)
    """The properties that were set to a key, each with the secret that now holds it."""
    secret_properties: set[str] = field(default_factory=set)
    objects: set[str] = field(default_factory=set)
    """The properties that are set to an object which itself has a key of `HOLDERS`."""
    snippets: dict[str, str] = field(default_factory=dict)
    uuids: int = 0
    """How many have been asked for, so that each place gets another."""

    def resolve(self, path: Keys) -> Keys:
        """Raises `Untranslatable`."""
        match path:
            case ["properties", name, str(holder), *rest] if holder in HOLDERS and name not in self.objects:
                return ["properties", name, *rest]
            case ["properties" | "context", *_]:
                return path
            case ["memory", "current" | "last" as turn, *rest]:
                return self.of_turn(["memory", turn], rest)
            case ["memory", "past", int(back), *rest] if rest[:1] in ([], ["input"], ["actions"], ["output"]):
                return self.of_turn(["memory", "past", back], rest)
            case ["memory", "past"] | ["memory", "past", "size"]:
                return path
            case ["userInfo", "userId"]:
                return ["user", "id"]
            case ["conversationInfo", "conversationId"]:
                return ["conversation", "id"]
            case ["memory" | "conversationInfo" | "conversationLog" | "vars" | "snippets", *_]:
                raise Untranslatable(f"the value {'.'.join(map(str, path[:3]))}")
            case [str(name), *rest] if name in self.answers:
                return [*self.answers[name], *rest]
            case [name, *_] if name in self.responses or name in self.headers:
                return self.of_turn(["memory", "current"], [CALLS[0], *path])
        return ["context", *path]

    def of_turn(self, turn: Keys, path: Keys) -> Keys:
        match path:
            case [] | ["input" | "actions", *_]:
                return [*turn, *path]
            case ["output"] | ["output", 0] | ["output", 0, "text"]:
                return [*turn, "output"]
            case [kind, name, str(header)] if kind in CALLS and name in self.headers:
                return [*turn, "http", name, header.lower()]
            case [kind, *rest] if kind in CALLS:
                return [*turn, "http", *rest]
            case [kind, str(name), *rest] if kind in TASKS and name in self.answers and turn[1] == "current":
                return [*self.answers[name], *rest]
            case ["context", *_] if turn[1] == "current":
                return path
        raise Untranslatable(f"the value {'.'.join(map(str, [*turn, path[0]]))}")
