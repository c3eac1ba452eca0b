"""An OpenAPI schema as the JSON Schema of a tool: self-contained, and small enough to send with every request."""

import re
from contextlib import suppress
from typing import Any

from builder.importers.openapi.document import Document, Part, is_yes, listed, mapping, text

MOST_PARTS = 500
DEPTHS = (8, 4, 2)
TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")


class TooBig(Exception):
    pass


def converted(document: Document, schema: Any, notes: list[str]) -> Part:
    """What had to be left out is added to `notes`."""
    for depth in DEPTHS:
        with suppress(TooBig):
            converter = Converter(document, depth)
            result = converter.convert(schema, (), 0)
            notes += converter.notes
            return result
    notes.append("An argument has too many parts to describe, so its content is not checked.")
    return {}


def number(value: Any) -> int | float | None:
    """Our YAML reader leaves `0.50` as text."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return float(value) if re.fullmatch(r"[-+]?\d{1,20}(\.\d+)?([eE][-+]?\d\d?)?", text(value)) else None


class Converter:
    def __init__(self, document: Document, deepest: int) -> None:
        self.document, self.deepest, self.parts = document, deepest, 0
        self.notes: list[str] = []

    def convert(self, schema: Any, within: tuple[str, ...], depth: int) -> Part:
        self.parts += 1
        if self.parts > MOST_PARTS or len(within) > 4 * DEPTHS[0]:
            raise TooBig
        reference, schema = text(mapping(schema).get("$ref")), self.document.follow(schema)
        result = self.own(schema)
        if reference in within or depth > self.deepest:
            if schema.keys() & {"properties", "items", "allOf", "anyOf", "oneOf"}:
                self.notes.append("A deeply nested or recursive part of its arguments is not described or checked.")
            return result
        within = (*within, reference) if reference else within

        if "properties" in schema:
            # What only answers hold is not sent.
            sent = {str(name): each for name, each in mapping(schema["properties"]).items()}
            sent = {name: each for name, each in sent.items() if not is_yes(self.document.follow(each).get("readOnly"))}
            unsent = set(map(str, mapping(schema["properties"]))) - sent.keys()
            result["properties"] = {name: self.convert(each, within, depth + 1) for name, each in sent.items()}
            result["required"] = [name for name in result.get("required", []) if name not in unsent]
        if "items" in schema or result.get("type") == "array":
            result["items"] = self.convert(schema.get("items"), within, depth + 1)
        if isinstance(more := schema.get("additionalProperties"), dict) or is_yes(more):
            result["additionalProperties"] = self.convert(more, within, depth + 1) or True
        # Without their discriminators, several branches of a oneOf may fit.
        if branches := listed(schema.get("anyOf") or schema.get("oneOf")):
            result["anyOf"] = [self.convert(each, within, depth + 1) for each in branches]
        for each in listed(schema.get("allOf")):
            result = merged(self.convert(each, within, depth), result)
        return {key: value for key, value in result.items() if key != "required" or value}

    def own(self, schema: Part) -> Part:
        """The keywords that hold no further schemas."""
        kinds = [
            kind for each in listed(schema.get("type")) or [schema.get("type")] if (kind := text(each).lower()) in TYPES
        ]
        kinds = kinds or ["object"] * ("properties" in schema)
        is_text = kinds[:1] == ["string"]
        if kinds and (is_yes(schema.get("nullable")) or None in listed(schema.get("type"))):
            kinds = [*kinds, "null"]
        result: Part = {"type": list(dict.fromkeys(kinds)) if len(set(kinds)) > 1 else kinds[0]} if kinds else {}
        result |= {key: text(schema[key]) for key in ("description", "format") if text(schema.get(key))}
        result |= {key: found for key in BOUNDS if (found := number(schema.get(key))) is not None}
        result |= {key: int(found) for key in COUNTS if (found := number(schema.get(key))) is not None}
        for key in (*BOUNDS, *COUNTS):
            if key not in result and text(schema.get(key)).lower() not in ("", "true", "false"):
                self.notes.append(f'The {key} "{text(schema[key])[:50]}" is no number, so it is not checked.')
        for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if is_yes(schema.get(exclusive)) and bound in result:
                result[exclusive] = result.pop(bound)
        if choices := listed(schema.get("enum")) or ([schema["const"]] if "const" in schema else []):
            result["enum"] = [text(each) if is_text and type(each) in (int, float) else each for each in choices]
        if schema.get("default") is not None:
            result["default"] = schema["default"]
        if required := listed(schema.get("required")):
            result["required"] = list(dict.fromkeys(map(text, required)))
        if pattern := text(schema.get("pattern")):
            try:
                result["pattern"] = re.compile(pattern).pattern
            except re.error, OverflowError, RecursionError:
                self.notes.append(f"The pattern {pattern[:100]} cannot be read, so it is not checked.")
        return result


def merged(base: Part, own: Part) -> Part:
    """One schema for an `allOf`."""
    result = base | own
    if "properties" in result:
        first, second = base.get("properties", {}), own.get("properties", {})
        result["properties"] = {name: merged(first.get(name, {}), second.get(name, {})) for name in first | second}
    if "required" in result:
        result["required"] = list(dict.fromkeys([*base.get("required", []), *own.get("required", [])]))
    return result
