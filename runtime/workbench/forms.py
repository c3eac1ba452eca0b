"""A labelled field for each argument of a tool."""

from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from django import forms

from builder.admin.forms.fields import field_for
from builder.admin.forms.options import Options
from builder.admin.forms.schemas import Schema
from builder.admin.forms.widgets import Textarea
from builder.spec.parameters import arguments_of
from runtime.engine.approvals import in_words

DEEPEST = 4
TYPES = ("string", "number", "integer", "boolean", "array", "object")


def followed(part: Any, root: Schema) -> Schema:
    """With its reference followed, and a choice between one thing and null as that thing."""
    schema: Schema = part if isinstance(part, dict) else {}
    for _ in range(DEEPEST):
        branches = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or []
        others = [each for each in branches if isinstance(each, dict) and each.get("type") != "null"]
        inner = others[0] if len(others) == 1 else {}
        if "$ref" in schema:
            with suppress(LookupError, TypeError):
                found: Any = root
                for key in unquote(schema["$ref"]).split("/")[1:]:
                    found = found[key]
                inner = found
        if not inner or not isinstance(inner, dict):
            break
        schema = inner | {key: schema[key] for key in schema.keys() & {"title", "description"}}
    return schema


def editable(schema: Any, root: Schema, title: str, depth: int = 0) -> Schema:
    """Any JSON Schema, reduced to what the admin has controls for. With no type, the editor offers every kind."""
    schema = followed(schema, root)
    result = {"title": schema.get("title") or title, "description": schema.get("description", "")}
    named = schema.get("type", "object" if "properties" in schema else None)
    kinds = [kind for kind in (named if isinstance(named, list) else [named]) if kind in TYPES]
    choices = [schema["const"]] if "const" in schema else schema.get("enum", [])
    if kinds == ["boolean"]:
        return result | {"enum": [True, False], "labels": {True: "Yes", False: "No"}}
    if choices := [each for each in choices if isinstance(each, str | int | float)]:
        return result | {"enum": choices}
    if len(kinds) != 1 or depth > DEEPEST:
        return result
    result["type"] = kinds[0]
    if kinds == ["array"]:
        result["items"] = editable(schema.get("items"), root, "Entry", depth + 1) | {"widget": "row"}
    if kinds == ["object"] and schema.get("properties"):
        result["required"] = schema.get("required", [])
        result["properties"] = {
            name: editable(each, root, in_words(name), depth + 1) | {"nullable": name not in result["required"]}
            for name, each in schema["properties"].items()
        }
    return result


def filled(value: Any) -> Any:
    """Without the optional parts that were left empty."""
    if isinstance(value, dict):
        return {name: filled(each) for name, each in value.items() if each is not None}
    if isinstance(value, float) and value.is_integer():
        return int(value)  # As it was typed: 1, not 1.0.
    return [filled(each) for each in value] if isinstance(value, list) else value


class BoundForm(forms.Form):
    prefix = "bound"

    def __init__(self, data: Any, bindings: list[str]) -> None:
        super().__init__(data)
        self.paths = {str(at): path for at, path in enumerate(bindings)}
        for name, path in self.paths.items():
            schema = {"type": "string", "title": path, "default": ""}
            self.fields[name] = field_for(schema, {}, "", Options(0))

    def values(self) -> dict[str, Any]:
        return {path: self.cleaned_data[name] for name, path in self.paths.items()} if self.is_valid() else {}


class ArgumentsForm(forms.Form):
    """Its fields are numbered, as an argument may have any name."""

    def __init__(self, data: Any, parameters: Schema) -> None:
        super().__init__(data)
        whole = editable(parameters, parameters, "Arguments")
        self.names = {f"argument_{at}": name for at, name in enumerate(whole.get("properties", []))}
        for key, name in self.names.items():
            schema = whole["properties"][name]
            start: Any = None if schema["nullable"] else {"array": [], "object": {}}.get(schema.get("type"))
            # Even a required choice starts empty, so that nothing is sent that nobody chose.
            blank = {"nullable": True, "blank": "Not given" if schema["nullable"] else "Choose…"}
            self.fields[key] = field_for(schema | (blank if "enum" in schema else {}), {}, start, Options(0))
            self.fields[key].required = not schema["nullable"] and start is None
            if isinstance(field := self.fields[key], forms.CharField):
                field.widget = Textarea({"rows": 1})
        # A schema that lists no arguments may still take some.
        self.is_open = not self.names and arguments_of(parameters) is None
        if self.is_open:
            self.fields["arguments"] = field_for({"type": "object", "title": "Arguments"}, {}, {}, Options(0))

    def arguments(self) -> dict[str, Any]:
        given = self.cleaned_data["arguments"] if self.is_open else {}
        named = {name: self.cleaned_data[key] for key, name in self.names.items()}
        return filled(named) | (given if isinstance(given, dict) else {})  # type: ignore[no-any-return]
