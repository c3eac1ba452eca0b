"""Reading conversations in the admin."""

from collections.abc import Sequence
from typing import Any

import msgspec
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Max, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.views.decorators.http import require_safe

from builder.admin.base import NAMED_WHEN_DELETING, RecordAdmin
from builder.admin.current import caller_of, workspace_of
from builder.admin.site import site
from builder.caller import OPERATORS_CHANGE
from builder.errors import NotFound
from builder.models import Agent
from builder.spec.step import SEND_MESSAGE, START
from runtime.admin import shown
from runtime.admin.conversation_list import ConversationList
from runtime.admin.feedback import with_teachable
from runtime.admin.shown import as_text
from runtime.console import export, feedback
from runtime.console.criteria import Criteria
from runtime.engine.records import Handoff, Part, Stage, Text, ToolUse
from runtime.models import Approval, Conversation, SideEffect, Turn
from runtime.turns import conversations, leases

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


@admin.register(Conversation, site=site)
class ConversationAdmin(RecordAdmin):
    about = "What people and your agents said to each other."
    when_empty = "They appear here once somebody writes to an agent. Open an agent and press Chat to try."
    when_deleted = "All of its messages are deleted too."
    change_list_template = "admin/runtime/conversations.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        conversations = with_teachable(shown.with_who(super().get_queryset(request)), "agent")
        return conversations.filter(agent__shipped=False).select_related("agent")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ConversationList]:
        return ConversationList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": "Conversations"})

    def obstacles(self, request: HttpRequest, rows: Sequence[Conversation]) -> list[str]:
        open_calls = SideEffect.objects.filter(conversation__in=rows, status__in=["started", "unknown"])
        return [
            f"“{call.conversation}” called {call.tool}, and the outcome is not known. Settle it in the inbox first."
            for call in open_calls.select_related("conversation")[:NAMED_WHEN_DELETING]
        ]

    def get_urls(self) -> list[URLPattern]:
        return [self.row_path("end", self.end, "POST", OPERATORS_CHANGE), *super().get_urls()]

    @transaction.atomic
    def end(self, request: HttpRequest, conversation: Conversation) -> HttpResponse:
        for ticket in conversations.end(caller_of(request), conversation.pk):
            leases.extend(ticket, leases.FREE, None)  # This thread runs no turns, so any web process takes it up.
        messages.success(request, "The conversation has ended.")
        return redirect("admin:runtime_conversation_change", conversation.pk)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        conversation = self.get_object(request, object_id)
        turns = conversation.turns.defer("request", "journal", "exchange")
        page = Paginator(turns, shown.TURNS_PER_PAGE).get_page(request.GET.get("page"))
        numbers = {"conversation": conversation, "turn_number__in": [turn.number for turn in page]}
        calls: list[Approval | SideEffect] = [
            *Approval.objects.filter(**numbers),
            *SideEffect.objects.filter(**numbers),
        ]
        calls.sort(key=lambda call: call.created_at)
        thumbs = feedback.on(conversation.pk, [turn.number for turn in page])
        return self.page(
            request,
            "admin/runtime/transcript.html",
            conversation,
            who=shown.who(conversation, conversation.member_name),
            turns=[shown_turn(turn, calls) | {"feedback": thumbs.get(turn.number)} for turn in page],
            paging=page,
            properties=[(name, as_text(value)) for name, value in conversation.properties.items()],
        )


@site.route("conversations/export/<slug:kind>/", "conversation_export")
@require_safe
def download(request: HttpRequest, kind: str) -> Any:
    if kind not in export.FORMATS:
        raise NotFound(f"Conversations are exported as {' or '.join(export.FORMATS)}.")
    return export.of_conversations(caller_of(request), Criteria(request.GET), kind)


def shown_turn(turn: Turn, calls: list[Approval | SideEffect]) -> dict[str, Any]:
    record, log = turn.record, turn.trace_entries
    internal = [entry for entry in log if entry["kind"] == "internal"]
    # An internal message comes before the public one that has its position.
    placed = [(each["at"], msgspec.convert(each["message"], Part)) for each in internal]
    placed += enumerate(record.messages)
    return {
        "record": record,
        "at": turn.created_at,
        "status": record.status.replace("_", " "),
        "actions": [action for action in record.actions if action not in (START, SEND_MESSAGE)],  # Every agent's.
        "version_id": turn.version_id,
        "parts": [shown_part(part) for _, part in sorted(placed, key=lambda each: each[0])],
        "calls": [shown.call(row) for row in calls if row.turn_number == turn.number],
        "outputs": [(name, as_text(value)) for name, value in record.outputs.items()],
    }


def shown_part(part: Part) -> dict[str, Any]:
    if isinstance(part, Stage):
        return {"note": f"{part.label}: {part.status}"}
    byline = " · ".join(filter(None, [part.sender, f"{part.tokens:,} tokens" if part.tokens else ""]))
    sent = {"byline": byline, "internal": part.internal}
    match part:
        case Text():
            return sent | {"text": part.text}
        case ToolUse():
            return sent | {
                "tool": part,
                "asked": shown.readable(part.arguments),
                "answered": shown.readable(part.result),
            }
        case Handoff():
            return sent | {"note": f"Asked {part.title}" if part.internal else f"Handed over to {part.title}"}
