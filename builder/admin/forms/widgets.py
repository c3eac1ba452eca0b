import json
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from unfold.widgets import UnfoldAdminTextareaWidget

from builder.errors import Problem


class TemplateWidget(forms.Widget):
    """Django's form renderer looks only in apps, and not in the project's templates."""

    template_name: str

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return render_to_string(self.template_name, self.get_context(name, value, attrs))


class Textarea(UnfoldAdminTextareaWidget):
    template_name = "django/forms/widgets/textarea.html"  # The theme's own loses a leading line break.


class Editor(TemplateWidget):
    """Nested settings, edited by static/builder/editor/ and posted as JSON."""

    template_name = "admin/widgets/editor.html"

    def __init__(self, schema: dict[str, Any]) -> None:
        super().__init__()
        self.schema = schema
        self.problems: list[Problem] = []

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        setup = {"schema": self.schema, "problems": self.problems}
        return {"name": name, "value": value, "setup": setup, "label": self.schema.get("title")}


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
        except ValueError, RecursionError:
            raise ValidationError("The editor's content did not arrive. Check it and save again.") from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.prepare_value(initial) != self.prepare_value(self.bound_data(data, initial))


class Panel(TemplateWidget):
    """A part of the page that stands among a form's fields and posts nothing."""

    def __init__(self, template_name: str, context: dict[str, Any]) -> None:
        super().__init__()
        self.template_name, self.context = template_name, context

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        return self.context
