"""The form field for one setting. A field that reports no change leaves the stored value exactly as it is."""

import json
import re
from collections.abc import Callable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.html import escape
from unfold import widgets

from builder.admin.forms.schemas import Schema, resolve
from builder.admin.forms.widgets import Editor, Textarea
from builder.models import Connection
from builder.registry import TOOLS


def connections(workspace_id: int) -> dict[str, str]:
    rows = list(Connection.objects.within(workspace_id))
    labels = {row.name: f"{row.name} ({row.model})" if row.model else row.name for row in rows}
    default = next((labels[row.name] for row in rows if row.is_default), "none yet")
    return {"": f"Default: {default}"} | labels


def tools(workspace_id: int) -> dict[str, str]:
    return {tool.name: f"{tool.label}: {tool.summary}" for tool in TOOLS.values()}


OPTIONS: dict[str, Callable[[int], dict[str, str]]] = {"connections": connections, "tools": tools}


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        """Browsers send every line break as CRLF."""
        return re.sub(r"\r\n?", "\n", value) if value else self.empty_value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class NamesField(forms.CharField):
    """The spec splits the line at its commas."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(re.sub(r"[\r\n]", "", self.prepare_value(initial or [])), data)


class EditorField(forms.Field):
    def bound_data(self, data: Any, initial: Any) -> Any:
        try:
            return self.to_python(data)
        except ValidationError:
            return initial

    def prepare_value(self, value: Any) -> str:
        return json.dumps(value)

    def to_python(self, value: Any) -> Any:
        try:
            return json.loads(value or "")
        except (ValueError, RecursionError):
            raise ValidationError("The editor's content did not arrive. Check it and save again.") from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.prepare_value(initial) != self.prepare_value(self.bound_data(data, initial))


class ToolsField(forms.MultipleChoiceField):
    """Ticks the registered tools. Those that have settings stay as they are."""

    def __init__(self, stored: list[Any], workspace_id: int, **options: Any) -> None:
        self.kept = [tool for tool in stored if not isinstance(tool, str)]
        choices = {name: f"{name} (not available)" for name in self.prepare_value(stored)} | tools(workspace_id)
        choices = {
            name: label for name, label in choices.items() if all(name != each.get("name") for each in self.kept)
        }
        super().__init__(choices=choices, widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget, **options)

    def prepare_value(self, value: Any) -> list[str]:
        return [tool for tool in value or [] if isinstance(tool, str)]

    def clean(self, value: Any) -> list[Any]:
        return [*super().clean(value), *self.kept]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


def field_for(schema: Schema, root: Schema, value: Any, workspace_id: int) -> forms.Field:
    kind, items = schema.get("type"), resolve(schema.get("items", {}), root)
    common: dict[str, Any] = {
        "label": schema.get("title"),
        "help_text": escape(schema.get("description", "")),
        "required": "default" not in schema and kind == "string",
    }
    if schema.get("options") == "tools":
        return ToolsField(value or [], workspace_id, **common)
    if choices := choices_of(schema, workspace_id) or choices_of(items, workspace_id):
        stored = value if isinstance(value, list) else [value] if value else []
        choices |= {each: f"{each} (not available)" for each in stored if each not in choices}
        if kind == "array":
            boxes = widgets.UnfoldAdminCheckboxSelectMultipleWidget
            return forms.MultipleChoiceField(choices=choices, widget=boxes, **common)
        return forms.ChoiceField(choices=choices, widget=widgets.UnfoldAdminSelectWidget, **common)
    if kind == "boolean":
        return forms.BooleanField(widget=widgets.UnfoldBooleanSwitchWidget, **common)
    if kind in ("integer", "number"):
        number = forms.IntegerField if kind == "integer" else forms.FloatField
        common |= {"min_value": schema.get("minimum"), "max_value": schema.get("maximum")}
        return number(widget=widgets.UnfoldAdminIntegerFieldWidget, **common)
    attrs = {"data-suggest": schema["suggest"]} if "suggest" in schema else {}
    if kind == "string":
        is_long = schema.get("widget") == "textarea" or re.search(r"[\r\n]", value or "")
        widget = Textarea({"rows": 3}) if is_long else widgets.UnfoldAdminTextInputWidget(attrs)
        empty = None if schema.get("nullable") else ""
        return TextField(widget=widget, max_length=schema.get("maxLength"), empty_value=empty, **common)
    if items.get("type") == "string" and "widget" not in items:
        common["help_text"] += " Separate several with commas."
        return NamesField(widget=widgets.UnfoldAdminTextInputWidget(attrs | {"data-commas": True}), **common)
    return EditorField(widget=Editor(schema | {"$defs": root.get("$defs", {})}), **common)


def choices_of(schema: Schema, workspace_id: int) -> dict[Any, str]:
    if "options" in schema:
        return OPTIONS[schema["options"]](workspace_id)
    blank = {"": "None"} if "enum" in schema and schema.get("nullable") else {}
    return blank | {each: schema.get("labels", {}).get(each, each) for each in schema.get("enum", [])}
