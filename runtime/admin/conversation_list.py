"""The list of conversations. It never counts or skips rows, so its last page is as quick as its first."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from unfold.views import ChangeList

from builder.admin import display
from builder.admin.current import workspace_of
from builder.errors import PlatformError
from builder.models import Agent, Environment
from runtime.admin import shown
from runtime.console import search
from runtime.console.criteria import Criteria, listed
from runtime.models import Conversation, Feedback, Turn


class LastActiveFirst(CursorPagination):
    ordering = ("-updated_at", "-id")


def paged(request: HttpRequest, rows: QuerySet[Any], pages: CursorPagination) -> tuple[list[Any], dict[str, Any]]:
    """A page of rows, and the query strings of its neighbours."""
    try:
        page = pages.paginate_queryset(rows, Request(request)) or []
    except NotFound, ValidationError, ValueError:
        raise PlatformError("There is no such page. Open the list again.") from None
    links = {"newer": pages.get_previous_link(), "older": pages.get_next_link()}
    return page, {name: link and f"?{link.partition('?')[2]}" for name, link in links.items()}


def agent_choices(workspace_id: int) -> dict[str, str]:
    return dict(Agent.objects.within(workspace_id).values_list("slug", "name"))


class ConversationList(ChangeList):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Conversation]:
        self.workspace_id = workspace_of(request).pk
        self.criteria = Criteria({**request.GET.dict(), "silent": request.GET.get("silent") or "false"})
        if unknown := request.GET.keys() - {*self.criteria.fields, "cursor"}:
            raise PlatformError(f"Conversations cannot be filtered by {min(unknown)}.")
        return self.criteria.narrow(listed(self.workspace_id), self.workspace_id)

    def get_results(self, request: HttpRequest) -> None:
        keys, self.neighbours = paged(request, self.queryset.values("id", "updated_at"), LastActiveFirst())
        rated = Feedback.objects.filter(conversation=OuterRef("pk"))
        page = shown.with_who(Conversation.objects.filter(pk__in=[key["id"] for key in keys])).annotate(
            failed=Exists(Turn.objects.filter(conversation=OuterRef("pk"), status="failed")),
            **{rating: Exists(rated.filter(rating=rating)) for rating in Feedback.Rating.values},
        )
        self.result_list = list(page.select_related("agent").defer("state").order_by(*LastActiveFirst.ordering))
        self.result_count = len(self.result_list)
        terms = self.criteria.terms
        excerpts = search.excerpts(self.result_list, terms) if terms else {}
        self.rows = [self.row(each, excerpts.get(each.pk)) for each in self.result_list]
        self.selects = self.choices()
        self.is_narrowed = any(value for name, value in request.GET.items() if name != "cursor")
        self.has_more_filters = any(
            value for name, value in request.GET.items() if name not in ("cursor", "q", "agent")
        )
        wanted = {name: value for name, value in self.criteria.initial_data.items() if name != "cursor"}
        self.exports = {
            label: reverse("admin:conversation_export", args=[kind], query=wanted)
            for kind, label in (("csv", "CSV"), ("jsonl", "JSON Lines"))
        }

    def row(self, conversation: Any, excerpt: search.Excerpt | None) -> dict[str, Any]:
        return {
            "conversation": conversation,
            "url": shown.turn_url(conversation, excerpt.turn_number) if excerpt else display.url_of(conversation),
            "excerpt": excerpt,
            "who": shown.who(conversation, conversation.member_name),
            "turns": max(conversation.turns_taken - 1, 0),
            "active": display.ago(conversation.updated_at),
        }

    def choices(self) -> list[dict[str, Any]]:
        selects = [
            ("agent", "Agent", {"": "All agents", **agent_choices(self.workspace_id)}),
            ("failed", "Errors", {"": "With or without", "true": "A turn failed", "false": "No turn failed"}),
            ("rating", "Feedback", {"": "Any or none", "down": "A thumb down", "up": "A thumb up"}),
            ("channel", "Channel", {"": "All", **dict(Conversation.Channel.choices)}),
            ("environment", "Environment", {"": "All", **dict(Environment.choices)}),
            ("status", "Status", {"": "All", **dict(Conversation.Status.choices)}),
            ("silent", "Messages", {"": "Somebody wrote", "true": "Nobody wrote"}),
        ]
        chosen = {
            name: str(value).lower() if isinstance(value, bool) else value
            for name, value in self.criteria.wanted.items()
        }
        return [
            {"name": name, "label": label, "options": options, "chosen": chosen.get(name)}
            for name, label, options in selects
        ]
