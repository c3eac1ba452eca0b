"""What users thought of answers, and putting bad ones right."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe
from rest_framework.pagination import CursorPagination

from builder.admin import display
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.caller import OPERATORS_CHANGE
from builder.models import LangChainTask
from runtime.admin import shown
from runtime.admin.conversation_list import agent_choices, paged
from runtime.console import feedback, teaching
from runtime.console.api import RightAnswerSerializer
from runtime.knowledge.admin import contents

TABS: dict[str, tuple[str, dict[str, Any]]] = {
    "": ("To deal with", {"rating": "down", "handled": False}),
    "handled": ("Dealt with", {"rating": "down", "handled": True}),
    "good": ("Good answers", {"rating": "up"}),
}


class NewestFirst(CursorPagination):
    ordering, page_size = "-id", 20


def with_teachable(rows: QuerySet[Any], agent: str) -> QuerySet[Any]:
    """Only an agent with a model can search knowledge. `agent` is the path from the rows to theirs."""
    marked: QuerySet[Any] = rows.annotate(
        teachable=Exists(LangChainTask.objects.filter(package__agent=OuterRef(agent)))
    )
    return marked


@site.route("feedback/", "feedback")
@require_safe
def given(request: HttpRequest) -> HttpResponse:
    workspace_id, tab = caller_of(request).workspace_id, tab if (tab := request.GET.get("tab")) in TABS else ""
    rows = feedback.Filters({"agent": request.GET.get("agent", ""), **TABS[tab][1]}).narrow(
        feedback.listed(workspace_id)
    )
    rows = with_teachable(shown.with_who(rows, "conversation__"), "conversation__agent")
    page, neighbours = paged(request, rows.select_related("conversation__agent"), NewestFirst())
    return site.page(
        request,
        "admin/runtime/feedback.html",
        title="Feedback",
        entries=[entry(each) for each in feedback.with_turns(page)],
        neighbours=neighbours,
        tabs={name: label for name, (label, _) in TABS.items()},
        tab=tab,
        agents={"": "All agents", **agent_choices(workspace_id)},
    )


def entry(row: Any) -> dict[str, Any]:
    who, url = shown.who(row.conversation, row.member_name), shown.turn_url(row.conversation, row.turn_number)
    return {"feedback": row, "who": who, "url": url, "when": display.ago(row.created_at)}


@site.route("feedback/<int:pk>/handled/", "feedback_handled", OPERATORS_CHANGE)
@require_POST
def handle(request: HttpRequest, pk: int) -> HttpResponse:
    caller = caller_of(request)
    one = feedback.listed(caller.workspace_id).filter(pk=pk)
    get_object_or_404(one)
    feedback.mark(caller, one, handled=request.POST.get("handled") != "no")
    return back(request)


@site.route("feedback/<slug:conversation>/<int:number>/right-answer/", "right_answer")
@require_POST
def teach(request: HttpRequest, conversation: str, number: int) -> HttpResponse:
    typed = RightAnswerSerializer(data={name: request.POST.get(name, "") for name in ("question", "answer")}).checked()
    document, warning = teaching.teach(caller_of(request), conversation, number, **typed)
    news = 'The answer was added to the knowledge base <a class="ap-link" href="{}">{}</a>.'
    messages.success(request, format_html(news, contents.url_of(document.base), document.base))
    if warning:
        messages.warning(request, warning)
    return back(request)


def back(request: HttpRequest) -> HttpResponse:
    page = request.POST.get("back", "")
    is_ours = page.startswith("/") and url_has_allowed_host_and_scheme(page, None)
    return redirect(page if is_ours else reverse("admin:feedback"))
