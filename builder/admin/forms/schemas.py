"""Reading the JSON Schema of a spec class."""

from functools import cache
from typing import Any

from builder.spec.base import Spec

Schema = dict[str, Any]
Path = tuple[str | int, ...]


@cache
def schema_of(kind: type[Spec]) -> Schema:
    return kind.model_json_schema()


def resolve(schema: Schema, root: Schema) -> Schema:
    """With its reference followed, and `X | None` as X marked `nullable`."""
    others = [each for each in schema.get("anyOf", []) if each.get("type") != "null"]
    if len(others) == 1:
        own = {key: value for key, value in schema.items() if key != "anyOf"}
        return resolve(others[0], root) | own | {"nullable": True}
    if "$ref" in schema:
        own = {key: value for key, value in schema.items() if key != "$ref"}
        return resolve(root["$defs"][schema["$ref"].rpartition("/")[2]], root) | own
    return schema


def place_of(path: Path, schema: Schema, value: Any, root: Schema) -> str:
    """A path inside `value` in words, such as "Group 1, Rule 2, Name"."""
    words = []
    for part, following in zip(path, (*path[1:], None), strict=False):
        if isinstance(part, int) and isinstance(value, list) and "items" in schema:
            title = schema.get("item", schema.get("title"))
            schema, value = resolve(schema["items"], root), value[part]
            words.append(f"{schema.get('title', title)} {part + 1}")
        elif isinstance(value, dict) and part in schema.get("properties", {}):
            schema, value = resolve(schema["properties"][part], root), value.get(part)
            words += [] if isinstance(following, int) else [schema.get("title", part)]
        else:
            break
        if (union := schema.get("discriminator")) and isinstance(value, dict):
            reference = union["mapping"].get(str(value.get(union["propertyName"])))
            schema = resolve({"$ref": reference}, root) if reference else {}
    return ", ".join(words)
