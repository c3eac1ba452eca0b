"""A test that says when a call needs approval, such as `amount > 50`. One that could never hold is refused."""

import re
from typing import Any, NamedTuple

from builder.spec.base import suggestion
from builder.spec.paths import PART

TEST = re.compile(r"(?P<path>[^\s<>=!]+)\s*(?P<sign>[<>=!]=|[<>=])\s*(?P<value>[^<>=\s].*)")
NUMBER = re.compile(r"-?\d+(\.\d+)?")
QUOTED = re.compile(r'"[^"]*"' r"|'[^']*'")
SEVERAL = re.compile(r"""\s(and|or)\s|[<>=,;|&*\[\]"]|^'""", re.IGNORECASE)
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class Threshold(NamedTuple):
    path: str
    sign: str
    value: str

    @classmethod
    def read(cls, text: str) -> Threshold:
        if not (found := TEST.fullmatch(text)):
            raise ValueError("must compare an argument with a value, as in amount > 50")
        path, sign, value = found.groups()
        if sign[0] in "<>" and not NUMBER.fullmatch(value):
            raise ValueError(f"must have a plain number after {sign}, as in amount > 50")
        if QUOTED.fullmatch(value):
            return cls(path, sign, value[1:-1])
        if SEVERAL.search(value):
            raise ValueError("must have one plain value. Add a test for each, or put the exact text in quotes")
        return cls(path, sign, value)

    def check_against(self, parameters: dict[str, Any]) -> None:
        """Raises `ValueError` if the argument can never have this value."""
        schema: Any = parameters
        for _, key in PART.findall(self.path):
            schema = schema.get("properties", {}).get(key) if key else schema.get("items")
            if not isinstance(schema, dict):
                return
        kinds = {kind} if isinstance(kind := schema.get("type", ""), str) else set(kind) - {"null"}
        choices = [each for each in schema.get("enum", []) if isinstance(each, str)]
        fault = f'compares "{self.path}" with "{self.value}" in approval_if, but it is'
        if kinds == {"boolean"} and self.value.lower() not in TRUTHS:
            raise ValueError(f"{fault} yes or no")
        if kinds <= {"number", "integer"} and not NUMBER.fullmatch(self.value):
            raise ValueError(f"{fault} a plain number")
        if choices and self.sign[0] not in "<>" and self.value.casefold() not in map(str.casefold, choices):
            raise ValueError(f"{fault} never that. {suggestion(self.value, choices)}")


def checked(text: str) -> str:
    Threshold.read(text)
    return text
