"""The form field for one setting. A field that reports no change leaves the stored value exactly as it is."""

import re
from typing import Any

from django import forms
from django.utils.html import escape
from unfold import widgets

from builder.admin.forms.options import Options
from builder.admin.forms.rows import ArgumentsField, RowsField, ThresholdsField
from builder.admin.forms.schemas import Schema, resolve, standalone
from builder.admin.forms.whitelist import ToolsField
from builder.admin.forms.widgets import Editor, EditorField, Textarea
from builder.spec.base import as_names

ROWS: dict[str, type[RowsField[Any]]] = {"arguments": ArgumentsField, "thresholds": ThresholdsField}


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        """Browsers send every line break as CRLF."""
        return re.sub(r"\r\n?", "\n", value) if value else self.empty_value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class NamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return as_names(super().clean(value))

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(re.sub(r"[\r\n]", "", self.prepare_value(initial or [])), data)


class SelectField(forms.ChoiceField):
    """Its choices need not be text. None is the empty one."""

    def __init__(self, choices: dict[Any, str], attrs: dict[str, Any], **options: Any) -> None:
        self.values = {self.prepare_value(value): value for value in choices}
        labels = {self.prepare_value(value): label for value, label in choices.items()}
        super().__init__(choices=labels, widget=widgets.UnfoldAdminSelectWidget(attrs), **options)

    def prepare_value(self, value: Any) -> str:
        return "" if value is None else str(value)

    def clean(self, value: Any) -> Any:
        return self.values.get(super().clean(value))

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.prepare_value(initial) != self.prepare_value(data)


def field_for(schema: Schema, root: Schema, value: Any, options: Options) -> forms.Field:
    kind, items = schema.get("type"), resolve(schema.get("items", {}), root)
    common: dict[str, Any] = {
        "initial": value,
        "label": schema.get("title"),
        "help_text": escape(schema.get("description", "")),
        "required": "default" not in schema and kind == "string",
    }
    if schema.get("widget") in ROWS:
        return ROWS[schema["widget"]](**common)
    if schema.get("options") == "tools" and kind == "array":
        return ToolsField(**common)
    if "options" in schema or "enum" in schema or "enum" in items or (kind == "boolean" and schema.get("nullable")):
        return choice_field(schema, items, options, common)
    if kind == "boolean":
        return forms.BooleanField(widget=widgets.UnfoldBooleanSwitchWidget, **common)
    if kind in ("integer", "number"):
        number = forms.IntegerField if kind == "integer" else forms.FloatField
        common |= {"min_value": schema.get("minimum"), "max_value": schema.get("maximum")}
        return number(widget=widgets.UnfoldAdminIntegerFieldWidget, **common)
    attrs = {f"data-{hint}": schema[hint] for hint in ("suggest", "mentions") if hint in schema}
    if kind == "string":
        is_long = schema.get("widget") == "textarea" or re.search(r"[\r\n]", value or "")
        widget = Textarea({"rows": 3, **attrs}) if is_long else widgets.UnfoldAdminTextInputWidget(attrs)
        empty = None if schema.get("nullable") else ""
        return TextField(widget=widget, max_length=schema.get("maxLength"), empty_value=empty, **common)
    if items.get("type") == "string" and "widget" not in items:
        common["help_text"] += " Separate several with commas."
        return NamesField(widget=widgets.UnfoldAdminTextInputWidget(attrs | {"data-commas": True}), **common)
    return EditorField(widget=Editor(standalone(schema, root, options)), **common)


def choice_field(schema: Schema, items: Schema, options: Options, common: dict[str, Any]) -> forms.Field:
    choices: dict[Any, str] = {True: "Yes", False: "No"}
    if "options" in schema:
        choices = dict(options[schema["options"]])
    elif listed := schema if "enum" in schema else items:
        choices = {each: listed.get("labels", {}).get(each, str(each)) for each in listed["enum"]}
    value = common["initial"]
    stored = value if isinstance(value, list) else [value] if value else []
    choices |= {each: f"{each} (not available)" for each in stored if each not in choices}
    if schema.get("type") == "array":
        return forms.MultipleChoiceField(
            choices=choices, widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget, **common
        )
    if schema.get("nullable") or ("options" in schema and "" not in choices):
        blank = "Choose…" if common["required"] else schema.get("blank", "None")
        choices = {None: blank if choices else "There is none yet"} | choices
    return SelectField(choices, {"data-options": schema.get("options", False)}, **common)
