"""Reading and erasing long-term properties in the admin."""

import json
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.text import Truncator

from builder.admin.base import RecordAdmin
from builder.admin.site import site
from runtime.admin import shown
from runtime.admin.conversations import AgentFilter
from runtime.models import Remembered

SHOWN_CHARACTERS = 80
SHOWN_OTHERS = 50


@admin.register(Remembered, site=site)
class MemoryAdmin(RecordAdmin):
    about = "What your agents remember of their users from one conversation to the next."
    when_empty = "They appear here once a property set or a flow keeps a value for a user, across conversations."
    when_deleted = "The agent forgets at once. Conversations in which a value was said stay until you delete them."
    list_display = ["name", "short_value", "who", "agent_link", "environment"]
    list_filter = [AgentFilter, "environment", "channel"]
    linked_by = ("user__exact",)
    search_fields = ["name", "value", "user", "member_name", "agent__name"]
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Remembered]:
        return shown.with_who(super().get_queryset(request)).select_related("agent")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        found, has_twins = super().get_search_results(request, queryset, search_term)
        if not search_term.isascii():  # SQLite keeps JSON as it was written, with "ü" as an escape.
            found |= queryset.filter(value__icontains=json.dumps(search_term.strip())[1:-1])
        return found, has_twins

    @admin.display(description="Value")
    def short_value(self, row: Remembered) -> str:
        return Truncator(" ".join(shown.as_text(row.value).split())).chars(SHOWN_CHARACTERS)

    @admin.display(description="User", ordering="user")
    def who(self, row: Any) -> str:
        return shown.who(row, row.member_name)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        row = self.get_object(request, object_id)
        same_user = {"channel__exact": row.channel, "user__exact": row.user}
        others = self.get_queryset(request).filter(**same_user).exclude(pk=row.pk)
        return self.page(
            request,
            "admin/runtime/memory.html",
            row,
            who=self.who(row),
            value=shown.as_text(row.value),
            others=[(each, self.short_value(each)) for each in others[:SHOWN_OTHERS]],
            all_of_user=reverse("admin:runtime_remembered_changelist", query=same_user),
        )
