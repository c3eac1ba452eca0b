from typing import Any

from django import forms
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
