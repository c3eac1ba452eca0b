from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.urls import path
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminSelectWidget

from builder.admin import display
from builder.admin.base import ScopedAdmin, uses_of
from builder.admin.forms.base import PreparingForm
from builder.admin.forms.options import OPTIONS
from builder.admin.site import site
from builder.caller import BUILDERS_ONLY
from builder.models import Connection
from runtime.knowledge import documents
from runtime.knowledge.admin import agents, contents
from runtime.knowledge.models import WITH_EMBEDDINGS, Document, KnowledgeBase

SEARCH = "An embedding model finds passages by their meaning. The default runs on this server, and needs no setting."


class BaseForm(PreparingForm):
    connection = forms.ChoiceField(label="Embeddings from", required=False, widget=UnfoldAdminSelectWidget)

    class Meta:
        model = KnowledgeBase
        fields = ["name", "connection", "model"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        able = Connection.objects.within(self.instance.workspace_id).filter(provider__in=WITH_EMBEDDINGS)
        names = sorted({self.instance.connection, *able.values_list("name", flat=True)} - {""})
        field: Any = self.fields["connection"]
        field.choices = [("", "This server, with no key"), *((name, f"The connection {name}") for name in names)]


@admin.register(KnowledgeBase, site=site)
class KnowledgeBaseAdmin(ScopedAdmin):
    about = "Collections of documents that agents answer from. Give one to an agent under Knowledge on its page."
    when_empty = "Add one, and drop your files on it."
    when_deleted = "Its documents are deleted too."
    form = BaseForm
    fieldsets = [
        (None, {"fields": ["name"]}),
        ("How it is searched", {"fields": ["connection", "model"], "classes": ["collapse"], "description": SEARCH}),
    ]
    list_display = ["base", "contents", "embeddings"]
    list_display_links = None
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        failed = Count("documents", filter=Q(documents__status=Document.Status.FAILED))
        counted: QuerySet[Any] = super().get_queryset(request).annotate(total=Count("documents"), failed=failed)
        return counted.order_by("name")

    @admin.display(description="name", ordering="name")
    def base(self, base: KnowledgeBase) -> str:
        return format_html('<a class="ap-link" href="{}">{}</a>', contents.url_of(base), base)

    @admin.display(description="documents")
    def contents(self, base: Any) -> str:
        failed = display.badge(f"{base.failed:,} failed", "danger") if base.failed else ""
        return format_html("{} {}", f"{base.total:,}", failed)

    @admin.display(description="searched with")
    def embeddings(self, base: KnowledgeBase) -> str:
        return format_html("{} {}", base.model, display.badge("Unavailable", "warning") if base.notice else "")

    def get_urls(self) -> list[Any]:
        def documents_page(request: HttpRequest, object_id: str) -> Any:
            return contents.view(self, request, self.get_object(request, object_id))

        return [
            path(
                "for-agent/<slug:slug>/",
                site.admin_view(agents.for_agent, needs=BUILDERS_ONLY),
                name="knowledge_for_agent",
            ),
            path("<object_id>/documents/", site.admin_view(documents_page), name="knowledge_knowledgebase_documents"),
            *super().get_urls(),
        ]

    def after_saving(self, row: KnowledgeBase) -> str:
        return contents.url_of(row)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.store()
        documents.wake()

    def obstacles(self, request: HttpRequest, rows: Sequence[KnowledgeBase]) -> list[str]:
        return uses_of(rows)


OPTIONS["knowledge_bases"] = lambda workspace_id: {
    base.name: base.name for base in KnowledgeBase.objects.within(workspace_id)
}
