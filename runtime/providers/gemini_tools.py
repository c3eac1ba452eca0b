"""Gemini takes a subset of JSON Schema, and only plain parameter names. One odd tool would fail every request."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from runtime.providers.base import Function, arguments_of

Schema = dict[str, Any]
KEPT = {"description", "nullable", "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"}
MOST_REFERENCES = 200
REFUSED_IN_NAMES = re.compile(r"^(?=\d)|[^A-Za-z0-9_]")


class GeminiTools:
    """The tools of one request. Arguments are still checked against the tool's own schema when it runs."""

    def __init__(self, tools: list[Schema]) -> None:
        self.parameters: dict[str, dict[str, str]] = {}
        self.declarations = [{"type": "function", "function": self.declare(each["function"])} for each in tools]

    def declare(self, function: Schema) -> Schema:
        declared = {"name": function["name"], "description": function.get("description", "")}
        schema = Reducer(function.get("parameters", {})).reduce(function.get("parameters", {}))
        names = self.parameters[function["name"]] = spellings(schema.get("properties", ()))
        if not names:  # An object without properties is refused.
            return declared
        schema["properties"] = {names[name]: each for name, each in schema["properties"].items()}
        schema["required"] = [names[name] for name in schema["required"]]
        return declared | {"parameters": schema}

    def to_gemini(self, call: Function) -> Function:
        return Function(call.name, renamed(call, self.parameters.get(call.name, {})))

    def from_gemini(self, call: Function) -> Function:
        originals = {new: old for old, new in self.parameters.get(call.name, {}).items()}
        return Function(call.name, renamed(call, originals))


def spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, a unique one with `_` in place of what is refused."""
    spelt = {name: name for name in names}
    for name in [name for name in spelt if REFUSED_IN_NAMES.search(name)]:
        new = REFUSED_IN_NAMES.sub("_", name)
        while new in spelt.values():
            new += "_"
        spelt[name] = new
    return spelt


def renamed(call: Function, names: dict[str, str]) -> str:
    if all(old == new for old, new in names.items()) or not (arguments := arguments_of(call.arguments)):
        return call.arguments
    return msgspec.json.encode({names.get(name, name): value for name, value in arguments.items()}).decode()


class Reducer:
    def __init__(self, root: Schema) -> None:
        self.root, self.followed = root, 0

    def reduce(self, schema: Any, within: tuple[str, ...] = ()) -> Schema:
        """`within` holds the references that led here, since a schema may contain itself."""
        schema = dict(schema) if isinstance(schema, dict) else {}
        if reference := schema.pop("$ref", None):
            self.followed += 1
            is_endless = reference in within or self.followed > MOST_REFERENCES
            target = {"type": "object"} if is_endless else self.target(reference)
            return self.reduce(target | schema, (*within, reference))
        for part in [self.reduce(each, within) for each in schema.pop("allOf", ())]:
            properties = part.get("properties", {}) | schema.get("properties", {})
            required = [*part.get("required", ()), *schema.get("required", ())]
            schema = part | schema | {"properties": properties, "required": required}
        kinds = schema.get("type")
        choices = None if "properties" in schema else schema.get("anyOf") or schema.get("oneOf")
        if choices := [{**schema, "type": kind} for kind in kinds] if isinstance(kinds, list) else choices:
            reduced = [self.reduce(each, within) for each in choices]
            others = [each for each in reduced if each.get("type") != "null"] or [{"type": "string"}]
            own = {key: schema[key] for key in KEPT & schema.keys()}
            own |= {"nullable": True} if len(others) < len(reduced) else {}
            return (others[0] if len(others) == 1 else {"anyOf": others}) | own
        return self.of_one_type(schema, within)

    def of_one_type(self, schema: Schema, within: tuple[str, ...]) -> Schema:
        reduced = {key: value for key, value in schema.items() if key in KEPT}
        values = [schema["const"]] if "const" in schema else schema.get("enum", [])
        implied = "object" if schema.get("properties") else "array" if "items" in schema else "string"
        if values and all(isinstance(value, int | float) for value in values):
            implied = "boolean" if isinstance(values[0], bool) else "number"
        kind = reduced["type"] = schema.get("type", implied)
        if kind == "string" and (words := [value for value in values if isinstance(value, str)]):
            reduced["enum"] = words
        elif values:
            listed = f"One of {msgspec.json.encode(values).decode()}."
            reduced["description"] = f"{reduced.get('description', '')} {listed}".lstrip()
        if kind == "array":
            reduced["items"] = self.reduce(schema.get("items"), within)
        if kind == "object" and (properties := schema.get("properties")):
            reduced["properties"] = {name: self.reduce(each, within) for name, each in properties.items()}
            reduced["required"] = [name for name in properties if name in schema.get("required", ())]
        return reduced

    def target(self, reference: str) -> Schema:
        found: Any = self.root
        for key in reference.split("/")[1:]:
            found = found.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}
