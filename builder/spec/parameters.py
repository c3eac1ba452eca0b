"""A tool's arguments, as JSON Schema."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue
lazy from jsonschema import Draft202012Validator, SchemaError

Schema = dict[str, Any]
NO_PARAMETERS: Schema = {"type": "object", "properties": {}}
OPENERS = ("allOf", "anyOf", "oneOf", "$ref", "patternProperties")


def checked(schema: Schema) -> Schema:
    if (schema := {"type": "object", **(schema or NO_PARAMETERS)}) == NO_PARAMETERS:
        return schema

    if schema["type"] != "object":
        raise ValueError('must have the type "object"')
    check_dialect(json.dumps(schema))
    for part in parts_of(schema):
        for reference in (part.get("$ref"), part.get("$dynamicRef")):
            if isinstance(reference, str) and not reference.startswith("#"):
                raise ValueError(f'may refer only to its own parts, not to "{reference[:200]}"')
        # With either, the validator would run regular expressions that have no time limit.
        if "patternProperties" in part:
            raise ValueError("cannot use patternProperties. Use propertyNames with a pattern")
        if part is not schema and isinstance(part.get("$schema"), str):
            raise ValueError("may have $schema only at its top")
    return schema


@lru_cache(maxsize=4096)
def check_dialect(text: str) -> None:
    """Remembered, since it takes longer than all else in a spec, and a deploy reads its spec in every stage."""
    try:
        Draft202012Validator.check_schema(json.loads(text))
    except SchemaError as error:
        raise ValueError(f"is not a JSON Schema: at {error.json_path}, {error.message[:200]}") from None


def parts_of(part: Any) -> Iterator[Schema]:
    if isinstance(part, dict):
        yield part
    for child in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from parts_of(child)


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
