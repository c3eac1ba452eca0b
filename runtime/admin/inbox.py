"""The inbox: what waits for staff."""

import re
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from builder.admin.current import caller_of, workspace_of
from builder.admin.site import site
from builder.caller import OPERATORS_CHANGE
from builder.errors import Conflict, PlatformError
from runtime.admin import shown
from runtime.engine.approvals import in_words
from runtime.models import Approval, FollowUp, Notice, SideEffect, Takeover
from runtime.templatetags.inbox import inbox_count
from runtime.turns import approvals, effects
from runtime.turns.staff import follow_ups

PER_PAGE = 25
FIELDS = {
    "approval": "[0-9a-f]+",
    "decision": "approve|reject",
    "effect": "[0-9]{1,18}",
    "happened": "yes|no",
    "follow_up": "[0-9]{1,18}",
}


def section(request: HttpRequest, name: str, rows: QuerySet[Any], *order: str) -> dict[str, Any]:
    """One page of rows. Each section has its own page number in the address."""
    rows = shown.with_who(rows, "conversation__").select_related("conversation__agent").order_by(*order)
    page = Paginator(rows, PER_PAGE).get_page(request.GET.get(name))
    return {"name": name, "paging": page, "calls": [entry(row) for row in page]}


def entry(row: Any) -> dict[str, Any]:
    url = shown.turn_url(row.conversation, row.turn_number)
    about = shown.call(row) if isinstance(row, Approval | SideEffect) else {"row": row}
    return about | {"who": shown.who(row.conversation, row.member_name), "url": url}


@site.route("inbox/", "inbox", OPERATORS_CHANGE)
def waiting(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return settle(request)
    workspace_id = workspace_of(request).pk
    return site.page(
        request,
        "admin/runtime/inbox.html",
        title="Inbox",
        outcomes=section(request, "outcomes", SideEffect.unknown(workspace_id), "id"),
        approvals=section(request, "approvals", Approval.for_staff(workspace_id), "created_at"),
        takeovers=section(request, "takeovers", Takeover.open().filter(workspace_id=workspace_id), "-status", "id"),
        follow_ups=section(request, "follow_ups", FollowUp.waiting(workspace_id), "id"),
        undelivered=Notice.objects.within(workspace_id).filter(error__gt="").count(),
    )


@site.route("inbox/count/", "inbox_count")
def count(request: HttpRequest) -> HttpResponse:
    workspace = workspace_of(request)
    return JsonResponse({"workspace": workspace.slug, "count": inbox_count(workspace)})


@site.route("inbox/settled/", "inbox_settled")
def settled(request: HttpRequest) -> HttpResponse:
    workspace_id = workspace_of(request).pk
    decided = Approval.asked_of_staff(workspace_id).filter(decided_at__isnull=False)
    checked = SideEffect.objects.within(workspace_id).filter(checked_at__isnull=False)
    return site.page(
        request,
        "admin/runtime/inbox.html",
        title="Inbox",
        is_history=True,
        outcomes=section(request, "outcomes", checked, "-checked_at"),
        approvals=section(request, "approvals", decided, "-decided_at"),
        takeovers=section(request, "takeovers", Takeover.objects.within(workspace_id).exclude(ended_at=None), "-id"),
        follow_ups=section(request, "follow_ups", FollowUp.objects.within(workspace_id).exclude(closed_at=None), "-id"),
    )


def settle(request: HttpRequest) -> HttpResponse:
    try:
        act = decide if "approval" in request.POST else close if "follow_up" in request.POST else resolve
        messages.success(request, act(request))
    except Conflict as late:
        messages.warning(request, late.message)
    return redirect("admin:inbox")


def decide(request: HttpRequest) -> str:
    """A web process's keeper then resumes the turn."""
    with transaction.atomic():
        approval = approvals.decide(caller_of(request), posted(request, "approval"), posted(request, "decision"))
    return f"You {approval.status} “{in_words(approval.tool)}”."


@transaction.atomic
def close(request: HttpRequest) -> str:
    follow_ups.close(caller_of(request), int(posted(request, "follow_up")), request.POST.get("note", ""))
    return "The follow-up is done."


def resolve(request: HttpRequest) -> str:
    happened = posted(request, "happened") == "yes"
    effects.resolve(caller_of(request), int(posted(request, "effect")), happened=happened)
    return "Noted: it happened." if happened else "Noted: it did not happen."


def posted(request: HttpRequest, name: str) -> str:
    if not re.fullmatch(FIELDS[name], value := request.POST.get(name, "")):
        raise PlatformError(f"{name}: is missing or not valid")
    return value
