"""Reading the JSON Schema of a spec class."""

from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from builder.admin.forms.hints import add_hints
from builder.admin.forms.options import Options
from builder.spec.base import Spec

Schema = dict[str, Any]
Path = tuple[str | int, ...]


class WithHints(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> Schema:
        return add_hints(schema["cls"], super().model_schema(schema))


@cache
def schema_of(kind: type[Spec]) -> Schema:
    return kind.model_json_schema(schema_generator=WithHints)


def standalone(schema: Schema, root: Schema, options: Options) -> Schema:
    """For the editor: with the definitions that it refers to, and with `choices` wherever it has `options`."""
    definitions: Schema = {}

    def filled(part: Any) -> Any:
        if not isinstance(part, dict):
            return [filled(each) for each in part] if isinstance(part, list) else part
        if isinstance(reference := part.get("$ref"), str) and (name := reference.split("/")[-1]) not in definitions:
            definitions[name] = {}  # It may refer to itself.
            definitions[name] = filled(root["$defs"][name])
        choices = {"choices": list(options[part["options"]].items())} if isinstance(part.get("options"), str) else {}
        return {key: filled(value) for key, value in part.items()} | choices

    return {**filled(schema), "$defs": definitions}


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
        elif isinstance(value, dict) and part in value and "item" in schema:
            return ", ".join([*words, f'{schema["item"]} "{part}"'])
        else:
            break
        if (union := schema.get("discriminator")) and isinstance(value, dict):
            reference = union["mapping"].get(str(value.get(union["propertyName"])))
            schema = resolve({"$ref": reference}, root) if reference else {}
    return ", ".join(words)
