"""A turn's trace, and making a test of a turn. The transcript and the playground both have these."""

from contextlib import suppress
from typing import Any

import msgspec
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from builder.admin import display
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.spec.role import RAG_SEARCH
from runtime.admin.shown import as_text
from runtime.engine.traces import Entry
from runtime.evaluation import cases
from runtime.turns import permissions

TURN = "conversations/<slug:conversation>/turns/<int:number>"


@site.route(f"{TURN}/trace/", "turn_trace")
@require_safe
def trace(request: HttpRequest, conversation: str, number: int) -> HttpResponse:
    """A part of a page, fetched when somebody wants it."""
    turn = permissions.readable_turn(caller_of(request), conversation, number)
    totals = {"duration_ms": turn.record.duration_ms, "tokens": turn.record.usage.total, "cost": turn.record.cost}
    context = {"steps": shown(turn.trace_steps()), "turn": totals, "error": turn.record.error}
    return render(request, "admin/releases/trace.html", context)


@site.route(f"{TURN}/test/", "turn_to_test")
@require_POST
def make_test(request: HttpRequest, conversation: str, number: int) -> HttpResponse:
    turn = permissions.readable_turn(caller := caller_of(request), conversation, number)
    test = cases.add(caller, turn, {name: request.POST.get(name, "").strip() or None for name in ("contains", "judge")})
    messages.success(
        request, f"The draft now has the test “{test.title}”. Mend the agent until it passes, then deploy."
    )
    return redirect(display.url_of(turn.conversation.agent))


def shown(steps: list[Entry]) -> list[Entry]:
    return [step | more_of(step) for step in steps]


def more_of(step: Entry) -> dict[str, Any]:
    if request := step.get("request"):
        return {"schemas": as_text(request["tools"])}
    if step["kind"] != "tool":
        return {}
    passages = []
    if step["name"] == RAG_SEARCH:
        with suppress(msgspec.DecodeError):  # It found nothing, or failed.
            passages = msgspec.json.decode(step["result"] or "", type=list[dict[str, str]])
    return {"arguments": as_text(step["arguments"]), "passages": passages}
