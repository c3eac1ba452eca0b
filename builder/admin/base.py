"""What all of the admin's model pages share."""

from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import admin
from django.contrib.admin import SimpleListFilter
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_http_methods
from unfold.admin import ModelAdmin

from builder.admin import display
from builder.admin.current import has_role, workspace_of
from builder.admin.site import site
from builder.caller import Needs
from builder.errors import PlatformError

NAMED_WHEN_DELETING = 20


def uses_of(rows: Sequence[Any]) -> list[str]:
    """The `obstacles` of rows that have `check_unused`."""
    causes = []
    for row in rows:
        try:
            row.check_unused("deleted")
        except PlatformError as error:
            causes.append(error.message)
    return causes


class BaseAdmin(ModelAdmin):
    needs = Needs()
    about = ""
    """What the rows are, above their list."""
    when_empty = ""
    """What to do next, in place of an empty list."""
    when_deleted = ""
    """What follows from deleting, on the page that asks."""

    list_per_page = 50
    show_full_result_count = False
    delete_confirmation_template = delete_selected_confirmation_template = "admin/confirm_delete.html"

    def allows(self, request: HttpRequest, method: str) -> bool:
        return has_role(request, self.needs.role_for(method))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, "GET")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "GET")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, "POST")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "POST")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "POST")

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field: Any = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget = field.widget.widget  # Without the icons that edit the other row in a pop-up.
        return field

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if not self.allows(request, "POST"):  # Django would print each field's value, but most are no model's.
            context["adminform"].readonly_fields = self.get_readonly_fields(request, context["original"])
            context["is_read_only"] = True
        context |= {"show_save_and_add_another": False, **self.page_context(request, context["original"])}
        return super().render_change_form(request, context, *args, **kwargs)

    def page_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """More for the template of the add page, where `row` is None, and the change page."""
        return {}

    def page(self, request: HttpRequest, template: str, row: Model | None = None, **context: Any) -> TemplateResponse:
        return site.page(request, template, opts=self.opts, original=row, **{"title": str(row), **context})

    def obstacles(self, request: HttpRequest, rows: Sequence[Any]) -> list[str]:
        """Why these rows cannot be deleted."""
        return []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django's own lists each dependent row, which for a conversation is every turn."""
        rows = list(objs)
        names = [str(row) for row in rows[:NAMED_WHEN_DELETING]]
        if len(rows) > len(names):
            names.append(f"… and {len(rows) - len(names):,} more")
        return {"names": names, "consequence": self.when_deleted}, {}, set(), self.obstacles(request, rows)


class ScopedAdmin(BaseAdmin):
    """Pages for rows of the current workspace."""

    linked_by: tuple[str, ...] = ()
    """Lookups that other pages' links narrow the list by."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.within(workspace_of(request).pk)
        return rows

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if "\0" in object_id or (row := super().get_object(request, object_id, from_field)) is None:
            raise Http404
        return row

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django allows any of the model's own columns, by which a hidden one could be read letter by letter."""
        offered = [
            each.parameter_name if isinstance(each, type) and issubclass(each, SimpleListFilter) else f"{each}__exact"
            for each in self.list_filter
        ]
        return lookup in (*offered, *self.linked_by)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs["queryset"] = db_field.related_model.objects.within(workspace_of(request).pk)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        """The fieldsets may name fields that the form only makes once it has its row. Readers get them too."""
        form: Any = super().get_form(request, obj, False, fields=self.form._meta.fields)
        form.request = request  # The class is made anew for each request.
        return form

    def row_path(
        self, name: str, view: Callable[[HttpRequest, Any], HttpResponse], method: str, needs: Needs | None = None
    ) -> URLPattern:
        """A view of one row, which is looked up in the workspace first."""

        @require_http_methods([method])
        def for_row(request: HttpRequest, object_id: str) -> HttpResponse:
            return view(request, self.get_object(request, object_id))

        full_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        guarded: Callable[..., HttpResponse] = site.admin_view(for_row, needs=needs or self.needs)
        return path(f"<object_id>/{name}/", guarded, name=full_name)

    @admin.display(description="Agent", ordering="agent__name")
    def agent_link(self, row: Any) -> str:
        """A column for rows that belong to an agent."""
        return display.link_to(row.agent)

    def after_saving(self, row: Any) -> str:
        """Where Save leads, if not to the list."""
        return ""

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> Any:
        return self.response_post_save_change(request, obj)

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> Any:
        return redirect(url) if (url := self.after_saving(obj)) else super().response_post_save_change(request, obj)


class RecordAdmin(ScopedAdmin):
    """Pages for rows that nobody types in."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class HistoryAdmin(RecordAdmin):
    """Pages for rows that nobody deletes either."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
