"""A tool's arguments, as JSON Schema."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue

Schema = dict[str, Any]
NO_PARAMETERS: Schema = {"type": "object", "properties": {}}
OPENERS = ("allOf", "anyOf", "oneOf", "$ref", "patternProperties")


def checked(schema: Schema) -> Schema:
    if (schema := {"type": "object", **(schema or NO_PARAMETERS)}) == NO_PARAMETERS:
        return schema
    from jsonschema import Draft202012Validator, SchemaError  # Slow to import, and most agents never need it.

    if schema["type"] != "object":
        raise ValueError('must have the type "object"')
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"is not a JSON Schema: at {error.json_path}, {error.message[:200]}") from None
    for reference in references(schema):
        if not reference.startswith("#"):
            raise ValueError(f'may refer only to its own parts, not to "{reference[:200]}"')
    return schema


def references(part: Any) -> Iterator[str]:
    if isinstance(part, dict) and isinstance(reference := part.get("$ref"), str):
        yield reference
    for child in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from references(child)


def arguments_of(schema: Schema) -> list[str] | None:
    """The only names that a call may have, or None if the schema leaves them open."""
    is_open = "properties" not in schema or schema.get("additionalProperties") or any(key in schema for key in OPENERS)
    return None if is_open else list(dict.fromkeys([*schema["properties"], *schema.get("required", [])]))


def without(schema: Schema, names: list[str]) -> Schema:
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: each for name, each in schema["properties"].items() if name not in names}
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name not in names]
    return schema


Parameters = Annotated[dict[str, JsonValue], AfterValidator(checked)]
