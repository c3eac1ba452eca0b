"""One admin class serves every kind of step, with a form made from that kind's spec."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from builder.admin import display, vocabulary
from builder.admin.base import ScopedAdmin
from builder.admin.forms import layout
from builder.admin.forms.base import ScopedForm
from builder.admin.forms.roles import role_section
from builder.admin.forms.sections import Section
from builder.admin.packages import numbered
from builder.admin.site import site
from builder.models import STEP_MODELS, LangChainTask, Package, Step
from builder.roles import RoleDraft


def draft_of(step: Step | None) -> RoleDraft | None:
    return RoleDraft(step) if isinstance(step, LangChainTask) and step.pk else None


class StepForm(ScopedForm):
    class Meta:
        model = Step
        fields = ["package"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        step, draft = self.instance, draft_of(self.instance)
        shown = layout.names_in(layout.step(step.SPEC, draft))
        if draft:
            self.section = role_section(self, step.SPEC, draft, shown)
        else:
            self.section = Section(self, step.SPEC, step.data if step.pk else {}, shown)
        package: Any = self.fields["package"]
        package.required = not self.instance.pk or bool(self.instance.package_id)
        package.label_from_instance = display.package_label

    def clean(self) -> None:
        if spec := self.section.parse():
            self.instance.take(spec)


@admin.register(*STEP_MODELS.values(), site=site)
class StepAdmin(ScopedAdmin):
    when_empty = "Open an agent and choose “Add a step”."
    when_deleted = "Deployed versions stay as they are until you deploy again."
    form = StepForm
    change_form_template = "admin/builder/step_form.html"
    autocomplete_fields = ["package"]
    list_display = ["step", "agent", "package_link"]
    search_fields = ["name", "package__name", "package__agent__name"]
    ordering = ["package__agent__name", "position", "id"]

    def __init__(self, model: type[Step], admin_site: admin.AdminSite) -> None:
        super().__init__(model, admin_site)
        self.about = model.SPEC.__doc__ or ""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Step]:
        return super().get_queryset(request).select_related("package__agent")

    def step(self, step: Step) -> str:
        return str(step)

    @admin.display(ordering="package__agent__name")
    def agent(self, step: Step) -> str:
        return display.link_to(step.package and step.package.agent)

    @admin.display(description="Package")
    def package_link(self, step: Step) -> str:
        return display.link_to(step.package)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return layout.step(self.model.SPEC, draft_of(obj))

    def page_context(self, request: HttpRequest, row: Step | None) -> dict[str, Any]:
        wanted = str(row.package_id if row else request.GET.get("package"))
        packages = site.get_model_admin(Package).get_queryset(request)
        package = packages.filter(pk=wanted).first() if wanted.isdecimal() and len(wanted) < 19 else None
        agent = package.agent if package else None
        return {"part_of": agent, "vocabulary": vocabulary.of(agent, draft_of(row))}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        if obj.package and (not change or "package" in form.changed_data):
            place(obj, list(obj.package.steps.exclude(pk=obj.pk)))

    def after_saving(self, row: Step) -> str:
        return display.url_of(row.package.agent or row.package) if row.package else ""


def place(step: Step, others: list[Step]) -> None:
    """Put a step ahead of the kinds that use its results: a parser that ran last would do nothing."""
    rank = list(STEP_MODELS).index
    at = next((at for at, other in enumerate(others) if rank(other.type) > rank(step.type)), len(others))
    Step.objects.bulk_update(numbered([*others[:at], step, *others[at:]]), ["position"])
