"""Reading conversations in the admin."""

import json
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Case, CharField, Max, OuterRef, QuerySet, Subquery, When
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse

from builder.admin import display
from builder.admin.base import RecordAdmin
from builder.admin.current import workspace_of
from builder.admin.site import site
from builder.models import Agent
from runtime.engine.records import Part, Stage, Text, ToolUse
from runtime.models import Conversation, Turn

TURNS_PER_PAGE = 50
AGENTS_IN_FILTER = 30


class AgentFilter(admin.SimpleListFilter):
    title = parameter_name = "agent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        """The agents that were talked to last. Search, or an agent's own page, reaches the others."""
        agents = Agent.objects.within(workspace_of(request).pk).filter(conversations__isnull=False)
        recent = agents.values_list("slug", "name").annotate(last=Max("conversations__id")).order_by("-last")
        return sorted(((slug, name) for slug, name, _ in recent[:AGENTS_IN_FILTER]), key=lambda agent: agent[1])

    def queryset(self, request: HttpRequest, queryset: QuerySet[Conversation]) -> QuerySet[Conversation]:
        return queryset.filter(agent__slug=self.value()) if self.value() else queryset


class WrittenFilter(admin.SimpleListFilter):
    title, parameter_name = "messages", "silent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Opened, but nobody wrote")]

    def choices(self, changelist: Any) -> Any:
        written, *others = super().choices(changelist)
        return [{**written, "display": "Somebody wrote"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Conversation]) -> QuerySet[Conversation]:
        return queryset.filter(title="") if self.value() else queryset.exclude(title="")


@admin.register(Conversation, site=site)
class ConversationAdmin(RecordAdmin):
    about = "What people and your agents said to each other."
    when_empty = "They appear here once somebody writes to an agent. Open an agent and press Chat to try."
    when_deleted = "All of its messages are deleted too."
    list_display = ["conversation", "agent_link", "who", "environment", "active"]
    list_filter = [AgentFilter, "environment", "channel", "status", WrittenFilter]
    search_fields = ["title", "user", "member_name", "agent__name"]
    ordering = ["-updated_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        member = User.objects.annotate(key=Cast("pk", CharField())).filter(key=OuterRef("user")).values("username")
        member_name = Case(When(channel=Conversation.Channel.MEMBER, then=Subquery(member)))
        rows: QuerySet[Conversation] = super().get_queryset(request).annotate(member_name=member_name)
        return rows.filter(agent__shipped=False).select_related("agent")

    def conversation(self, conversation: Conversation) -> str:
        return str(conversation)

    @admin.display(description="Agent", ordering="agent__name")
    def agent_link(self, conversation: Conversation) -> str:
        return display.link_to(conversation.agent)

    @admin.display(description="User")
    def who(self, conversation: Any) -> str:
        match conversation.channel:
            case Conversation.Channel.MEMBER:
                return conversation.member_name or "A former member"
            case Conversation.Channel.VISITOR:
                return f"Visitor {conversation.user[-4:]}"
        channel = conversation.get_channel_display()
        return f"{conversation.user} ({channel})" if conversation.user else str(channel)

    @admin.display(description="Last activity", ordering="updated_at")
    def active(self, conversation: Conversation) -> str:
        return display.ago(conversation.updated_at)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        conversation = self.get_object(request, object_id)
        turns = conversation.turns.defer("request", "journal", "exchange")
        page = Paginator(turns, TURNS_PER_PAGE).get_page(request.GET.get("page"))
        return self.page(
            request,
            "admin/runtime/transcript.html",
            conversation,
            who=self.who(conversation),
            turns=[shown_turn(turn) for turn in page],
            paging=page,
            properties=[(name, as_text(value)) for name, value in conversation.properties.items()],
        )


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def shown_turn(turn: Turn) -> dict[str, Any]:
    return {
        "record": turn.record,
        "at": turn.created_at,
        "version_id": turn.version_id,
        "parts": [shown_part(part) for part in turn.record.messages],
        "log": [entry | {"body": as_text(entry["body"])} for entry in turn.log_entries],
    }


def shown_part(part: Part) -> dict[str, Any]:
    match part:
        case Text():
            return {"text": part.text}
        case ToolUse():
            return {"tool": part, "arguments": as_text(part.arguments)}
        case Stage():
            return {"text": f"{part.label}: {part.status}"}
