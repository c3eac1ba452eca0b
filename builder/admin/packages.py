from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Max, QuerySet
from django.http import HttpRequest

from builder.admin import display, overview
from builder.admin.base import ScopedAdmin
from builder.admin.forms.base import ScopedForm
from builder.admin.forms.widgets import TemplateWidget
from builder.admin.site import site
from builder.models import Package, Step


class OrderWidget(TemplateWidget, forms.MultipleHiddenInput):
    template_name = "admin/widgets/order.html"
    input_type = "list"
    steps: list[Step]

    def in_order(self, ids: list[str]) -> list[Step]:
        """Steps that were added since the page was opened come last."""
        places = {pk: place for place, pk in enumerate(ids)}
        return sorted(self.steps, key=lambda step: places.get(str(step.pk), len(ids)))

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        return {"name": name, "steps": [overview.step_line(step) for step in self.in_order(value or [])]}


class PackageForm(ScopedForm):
    order = forms.Field(
        label="Steps", required=False, widget=OrderWidget, help_text="In each turn they run from top to bottom."
    )

    class Meta:
        model = Package
        fields = ["agent", "name", "position"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.steps: OrderWidget = self.fields["order"].widget
        self.steps.steps = list(self.instance.steps.all()) if self.instance.pk else []
        self.initial["order"] = [str(step.pk) for step in self.steps.steps]
        self.fields["agent"].required = not self.instance.pk or bool(self.instance.agent_id)


@admin.register(Package, site=site)
class PackageAdmin(ScopedAdmin):
    about = "A package is an ordered list of steps. In each turn an agent runs all steps of all its packages."
    when_empty = "Every new agent comes with one, so start by creating an agent."
    when_deleted = "Its steps are deleted too. Deployed versions stay as they are."
    form = PackageForm
    autocomplete_fields = ["agent"]
    list_display = ["package", "agent_link", "step_names"]
    search_fields = ["name", "agent__name"]
    ordering = ["agent__name", "position", "id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Package]:
        return super().get_queryset(request).select_related("agent").prefetch_related("steps").order_by(*self.ordering)

    def package(self, package: Package) -> str:
        return str(package)

    @admin.display(description="Steps")
    def step_names(self, package: Package) -> str:
        return " → ".join(map(str, package.steps.all()))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["agent", "name", "position", "order"] if obj else ["agent", "name"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change)
        if not obj:
            del form.base_fields["position"]
        return form

    def page_context(self, request: HttpRequest, row: Package | None) -> dict[str, Any]:
        return {"part_of": row.agent, "kinds": overview.kinds_to_add(row)} if row else {}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            last = Package.objects.filter(agent=obj.agent).aggregate(last=Max("position", default=-1))["last"]
            obj.position = last + 1
        obj.save()
        Step.objects.bulk_update(numbered(form.steps.in_order(form.cleaned_data["order"] or [])), ["position"])

    def after_saving(self, row: Package) -> str:
        return display.url_of(row.agent) if row.agent else ""


def numbered(steps: list[Step]) -> list[Step]:
    for position, step in enumerate(steps):
        step.position = position
    return steps
