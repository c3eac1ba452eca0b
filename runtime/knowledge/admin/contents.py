"""A base's own page: its documents and sources, the ways to add more, and a search box."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from builder import limits
from builder.admin.base import ScopedAdmin
from builder.admin.current import caller_of
from builder.errors import PlatformError
from runtime.knowledge import attaching, documents, search, sources
from runtime.knowledge.models import Document, KnowledgeBase
from runtime.knowledge.reading import readers

PER_PAGE = 50
SCHEDULES = [(0, "Only when I ask"), (1, "Every hour"), (24, "Every day"), (168, "Every week")]


class SearchForm(forms.Form):
    query = forms.CharField()
    k = forms.IntegerField(min_value=1, max_value=limits.SEARCH_RESULTS)
    returns = forms.ChoiceField(choices=[("chunks", "Passages"), ("documents", "Whole documents")])


def url_of(base: KnowledgeBase) -> str:
    return reverse("admin:knowledge_knowledgebase_documents", args=[base.pk])


def chosen(rows: QuerySet[Any], pk: str) -> Any:
    if not (pk.isascii() and pk.isdecimal() and len(pk) < 19):
        raise Http404
    return get_object_or_404(rows, pk=pk)


def view(pages: ScopedAdmin, request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if request.method == "POST" and request.POST.get("do") == "upload":
        return upload(request, base)
    if request.method == "POST":
        try:
            act(request, base)
            return redirect(url_of(base))
        except PlatformError as error:
            messages.error(request, f"Not added. {error.message}")
    if pk := request.GET.get("document"):
        document = chosen(base.documents.all(), pk)
        paging = Paginator(document.passages.only("text", "repeated"), PER_PAGE).get_page(request.GET.get("page"))
        return pages.page(request, "admin/knowledge/document.html", base, document=document, paging=paging)
    if "listing" in request.GET:
        return pages.page(request, "admin/knowledge/listing.html", base, **listing(request, base))
    asked = SearchForm({"k": 3, "returns": "chunks", **request.GET.dict()})
    return pages.page(
        request,
        "admin/knowledge/base.html",
        base,
        **listing(request, base),
        agents=attaching.agents_using(base),
        asked=asked,
        found=search.find(base.workspace_id, base.name, **asked.cleaned_data) if asked.is_valid() else None,
        schedules=SCHEDULES,
        types=readers.TYPES,
        endings=",".join(f".{ending}" for ending in readers.BY_ENDING),
        largest=limits.UPLOAD_BYTES,
    )


def listing(request: HttpRequest, base: KnowledgeBase) -> dict[str, Any]:
    counts = dict(base.documents.order_by().values_list("status").annotate(Count("id")))
    rows = base.documents.filter(title__icontains=request.GET.get("title", "").replace("\0", ""))
    if "failed" in request.GET:
        rows = rows.filter(status=Document.Status.FAILED)
    states = {
        "busy": Count("documents", filter=Q(documents__status__in=Document.BUSY)),
        "failed": Count("documents", filter=Q(documents__status=Document.Status.FAILED)),
    }
    return {
        "paging": Paginator(rows, PER_PAGE).get_page(request.GET.get("page")),
        "total": sum(counts.values()),
        "failed": counts.get(Document.Status.FAILED, 0),
        "busy": sum(counts.get(status, 0) for status in Document.BUSY),
        "sources": (listed := list(base.sources.annotate(**states).order_by("id"))),
        "is_waiting": any(source.is_due for source in listed) or base.is_due,
    }


def act(request: HttpRequest, base: KnowledgeBase) -> None:
    caller, sent = caller_of(request), request.POST
    match sent.get("do", "").split():
        case ["text"]:
            documents.add_text(caller, base, sent.get("title", ""), sent.get("text", ""))
        case ["address"]:
            hours = next((hours for hours, _ in SCHEDULES if str(hours) == sent.get("hours")), None)
            sources.add(caller, base, sent.get("address", ""), site="site" in sent, hours=hours)
        case ["delete", pk]:
            documents.remove([document := chosen(base.documents.all(), pk)])
            messages.success(request, f"“{document}” was deleted.")
        case ["refresh", pk]:
            sources.refresh(chosen(base.sources.all(), pk))
        case ["forget", pk]:
            sources.remove(chosen(base.sources.all(), pk))
        case ["retry"]:
            base.try_again()
            documents.wake()
        case _:
            raise Http404


def upload(request: HttpRequest, base: KnowledgeBase) -> JsonResponse:
    """One file, which the page's script sends. Its title holds the folders that it was dropped in."""
    try:
        if not (file := request.FILES.get("file")) or not file.name:
            raise PlatformError("No file arrived.")
        added = documents.add_upload(caller_of(request), base, request.POST.get("title") or file.name, file.name, file)
    except PlatformError as error:
        return JsonResponse(error.body(), status=error.status)
    return JsonResponse({"changed": added.changed})
