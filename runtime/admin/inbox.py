"""The inbox: what waits for staff."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, re_path
from django.views.decorators.http import require_POST, require_safe

from builder.admin import display
from builder.admin.current import caller_of, workspace_of
from builder.admin.site import site
from builder.errors import Conflict, PlatformError
from runtime.admin import shown
from runtime.admin.conversations import TURNS_PER_PAGE
from runtime.engine.approvals import in_words
from runtime.models import Approval, SideEffect

PER_PAGE = 25
FINDINGS = {"yes": True, "no": False}


def section(request: HttpRequest, name: str, rows: QuerySet[Any], order: str) -> dict[str, Any]:
    """One page of rows. Each section has its own page number in the address."""
    rows = shown.with_who(rows, "conversation__").select_related("conversation__agent").order_by(order)
    page = Paginator(rows, PER_PAGE).get_page(request.GET.get(name))
    return {"name": name, "paging": page, "calls": [entry(row) for row in page]}


def entry(row: Any) -> dict[str, Any]:
    number = row.turn_number
    url = f"{display.url_of(row.conversation)}?page={number // TURNS_PER_PAGE + 1}#turn-{number}"
    return shown.call(row) | {"who": shown.who(row.conversation, row.member_name), "url": url}


@require_safe
def waiting(request: HttpRequest) -> HttpResponse:
    workspace_id = workspace_of(request).pk
    return site.page(
        request,
        "admin/runtime/inbox.html",
        title="Inbox",
        outcomes=section(request, "outcomes", SideEffect.unknown(workspace_id), "id"),
        approvals=section(request, "approvals", Approval.for_staff(workspace_id), "created_at"),
    )


@require_safe
def settled(request: HttpRequest) -> HttpResponse:
    workspace_id = workspace_of(request).pk
    decided = Approval.objects.within(workspace_id).filter(kind=Approval.Kind.STAFF, decided_at__isnull=False)
    checked = SideEffect.objects.within(workspace_id).filter(checked_at__isnull=False)
    return site.page(
        request,
        "admin/runtime/inbox.html",
        title="Inbox",
        is_history=True,
        outcomes=section(request, "outcomes", checked, "-checked_at"),
        approvals=section(request, "approvals", decided, "-decided_at"),
    )


@require_POST
def decide(request: HttpRequest, approval_id: str) -> HttpResponse:
    from runtime.turns import approvals  # It loads the engine, and every command loads the admin.

    decision = request.POST.get("decision", "")
    try:
        with transaction.atomic():
            approval = approvals.decide(caller_of(request), approval_id, decision)
    except Conflict as late:
        messages.warning(request, late.message)
    else:
        messages.success(request, f"You {approvals.DECISIONS[decision]} “{in_words(approval.tool)}”.")
    return redirect("inbox")


@require_POST
def resolve(request: HttpRequest, effect_id: str) -> HttpResponse:
    from runtime.turns import effects

    if (happened := FINDINGS.get(request.POST.get("happened", ""))) is None:
        raise PlatformError("happened: must be yes or no")
    try:
        effects.resolve(caller_of(request), int(effect_id), happened=happened)
    except Conflict as late:
        messages.warning(request, late.message)
    else:
        messages.success(request, "Noted: it happened." if happened else "Noted: it did not happen.")
    return redirect("inbox")


urlpatterns = [
    path("", site.admin_view(waiting), name="inbox"),
    path("settled/", site.admin_view(settled), name="inbox_settled"),
    path("approvals/<slug:approval_id>/", site.admin_view(decide), name="inbox_decide"),
    re_path(r"^outcomes/(?P<effect_id>[0-9]{1,18})/$", site.admin_view(resolve), name="inbox_resolve"),
]
