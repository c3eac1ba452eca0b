from collections import Counter
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import capfirst

from builder.admin.base import HistoryAdmin
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.audit import reading
from builder.caller import OWNERS_ONLY
from builder.models import AuditEntry
from builder.templatetags.times import local_time

CHOICES_IN_FILTER = 30
ENTRIES_FOR_CHOICES = 2_000


def latest(request: HttpRequest) -> Any:
    """The filters offer what occurs in these, so a long log does not slow the page down. Search reaches the rest."""
    entries = reading.readable(caller_of(request)).values("action", "kind", "actor")[:ENTRIES_FOR_CHOICES]
    return vars(request).setdefault("latest_entries", entries)


def values_of(field: str, heading: str) -> type[admin.SimpleListFilter]:
    class Filter(admin.SimpleListFilter):
        title, parameter_name = heading, field

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            values = Counter(entry[field] for entry in latest(request) if entry[field])
            return sorted((value, value) for value, _ in values.most_common(CHOICES_IN_FILTER))

        def has_output(self) -> bool:
            """Django would ignore a filter that has nothing to offer, and list every entry."""
            return True

        def queryset(self, request: HttpRequest, queryset: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
            return queryset.filter(**{field: self.value()}) if self.value() else queryset

    return Filter


@admin.register(AuditEntry, site=site)
class AuditAdmin(HistoryAdmin):
    needs = OWNERS_ONLY
    about = "Who changed, deployed or approved what, and who signed in. Nobody can edit or delete an entry."
    when_empty = "They appear as soon as somebody changes something."
    list_display = ["what", "actor", "through", "when"]
    list_display_links = None
    list_filter = [
        ("created_at", admin.DateFieldListFilter),
        "interface",
        values_of("action", "action"),
        values_of("kind", "subject"),
        values_of("actor", "person or key"),
    ]
    linked_by = ("created_at__gte", "created_at__lt")
    search_fields = reading.SEARCHED

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return reading.readable(caller_of(request))

    def get_urls(self) -> list[Any]:
        """The list says all there is."""
        return [url for url in super().get_urls() if url.name == "builder_auditentry_changelist"]

    @admin.display(ordering="id")
    def when(self, entry: AuditEntry) -> str:
        return local_time(entry.created_at)

    def what(self, entry: AuditEntry) -> str:
        parts = (capfirst(entry.action), entry.kind, entry.subject, entry.detail)
        return format_html('<span class="ap-entry wide">{} {} <b>{}</b><small>{}</small></span>', *parts)

    def through(self, entry: AuditEntry) -> str:
        parts = (entry.get_interface_display(), entry.address)
        return format_html('<span class="ap-entry">{}<small>{}</small></span>', *parts)
