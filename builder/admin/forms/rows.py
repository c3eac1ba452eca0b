"""Settings that are stored as JSON Schema or as formulas, and edited as rows."""

from typing import Annotated, Any, ClassVar, Literal

from django.core.exceptions import ValidationError
from pydantic import Field

from builder.admin.forms.base import as_sentence
from builder.admin.forms.schemas import Schema, place_of, schema_of
from builder.admin.forms.widgets import Editor, EditorField
from builder.errors import Invalid
from builder.spec.base import Name, Spec, Text, labelled, worded
from builder.spec.thresholds import TEST

TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "yes or no",
    "array": "a list",
    "object": "named values",
    "other": "something else",
}


class RowsField[R: Spec](EditorField):
    ROW: ClassVar[Any]

    def __init__(self, initial: Any, **options: Any) -> None:
        self.stored = initial
        self.schema = {"type": "array", "title": options["label"], "items": schema_of(self.ROW)}
        super().__init__(widget=Editor(self.schema), initial=[row.dump() for row in self.rows()], **options)

    def rows(self) -> list[R]:
        raise NotImplementedError

    def value_of(self, rows: list[R]) -> Any:
        raise NotImplementedError

    def clean(self, value: Any) -> Any:
        if not isinstance(given := super().clean(value), list):
            raise ValidationError("The editor's content did not arrive. Check it and save again.")
        rows = []
        for at, row in enumerate(given):
            try:
                rows.append(self.ROW.parse(row))
            except Invalid as error:
                path, cause = error.problems[0]
                self.widget.problems.append(((at, *path), as_sentence(cause)))
                raise ValidationError(
                    as_sentence(f"{place_of((at, *path), self.schema, given, {})}: {cause}")
                ) from None
        return self.value_of(rows)


class Argument(Spec):
    model_config = worded("Argument", "{name}", "is {type}", "one of {choices}", "described as {description}")
    name: Name = Field(title="Argument name", json_schema_extra={"defines": "arguments"})
    type: Annotated[
        Literal["string", "number", "integer", "boolean", "array", "object", "other"], labelled("Type", **TYPES)
    ] = "string"
    choices: list[Text] = Field(
        [],
        title="Any text",
        description="To allow only some texts, list them with commas.",
        json_schema_extra={"shown_if": {"type": ["string"]}},
    )
    description: Text = Field("", title="What it means")
    required: bool = Field(True, title="Required")
    more: Text = Field("", title="Also keeps", json_schema_extra={"widget": "note"})
    was: Text | None = Field(None, json_schema_extra={"widget": "hidden"})
    """Its stored name, by which it finds the part of its schema that no row shows."""


class ArgumentsField(RowsField[Argument]):
    ROW = Argument

    def rows(self) -> list[Argument]:
        return [self.row_of(name) for name in self.stored.get("properties", {})]

    def part(self, name: str | None) -> Schema:
        part = self.stored.get("properties", {}).get(name)
        return {"not": {}} if part is False else dict(part) if isinstance(part, dict) else {}

    def row_of(self, name: str) -> Argument:
        rest = self.part(name)
        kinds = [kind for kind in TYPES if rest.get("type") in (kind, [kind, "null"])]
        shown = {"type": kinds[0] if kinds else "other", "description": rest.pop("description", "")}
        if kinds:
            del rest["type"]
        if kinds == ["string"] and all(is_listable(each) for each in rest.get("enum", [])):
            shown["choices"] = rest.pop("enum", [])
        is_required = name in self.stored.get("required", [])
        return Argument.model_construct(name=name, was=name, required=is_required, more=", ".join(rest), **shown)

    def value_of(self, rows: list[Argument]) -> Schema:
        names = [row.name for row in rows]
        if twin := next((name for name in names if names.count(name) > 1), ""):
            raise ValidationError(f'There are two arguments called "{twin}".')
        unlisted = [name for name in self.stored.get("required", []) if name not in self.stored.get("properties", {})]
        required = list(dict.fromkeys([*(row.name for row in rows if row.required), *unlisted]))
        rest = {key: value for key, value in self.stored.items() if key != "required"}
        properties = {row.name: self.schema_for(row) for row in rows}
        return rest | {"properties": properties} | ({"required": required} if required else {})

    def schema_for(self, row: Argument) -> Schema:
        """What the row does not show stays, unless it was about another type."""
        before, part = self.row_of(row.was or ""), self.part(row.was)
        if row.type != before.type:
            part = {key: part[key] for key in part.keys() & {"title", "description"}}
            part |= {} if row.type == "other" else {"type": row.type}
            part |= {"items": {"type": "string"}} if row.type == "array" else {}
        for key, old, new in (
            ("description", before.description, row.description),
            ("enum", before.choices, row.choices),
        ):
            if new != old:
                part.pop(key, None)
                part |= {key: new} if new else {}
        return part


def is_listable(choice: Any) -> bool:
    """Whether it comes back the same from a line with commas."""
    return isinstance(choice, str) and choice.isprintable() and choice == choice.strip() != "" and "," not in choice


SIGNS = {">": "is more than", ">=": "is at least", "<": "is less than", "<=": "is at most", "=": "is", "!=": "is not"}


class Threshold(Spec):
    model_config = worded("Condition", "{argument}", "{sign}", "{value}")
    argument: Name = Field(title="Argument", json_schema_extra={"suggest": "arguments"})
    sign: Annotated[Literal[">", ">=", "<", "<=", "=", "!="], labelled("Comparison", **SIGNS)] = ">"
    value: Name = Field(title="Compared with")


class ThresholdsField(RowsField[Threshold]):
    ROW = Threshold

    def rows(self) -> list[Threshold]:
        found = filter(None, map(TEST.fullmatch, self.stored))
        return [
            Threshold(argument=each["path"], sign=each["sign"].replace("==", "="), value=each["value"])
            for each in found
        ]

    def value_of(self, rows: list[Threshold]) -> list[str]:
        return [f"{row.argument} {row.sign} {row.value}" for row in rows]
