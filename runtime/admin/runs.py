"""Runs of an agent's tests."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from builder import pipeline, releasing, testing
from builder.admin import deploying, display
from builder.admin.base import HistoryAdmin
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.caller import OWNERS_CHANGE
from builder.models import Evaluation, Job
from runtime.admin import traces


@admin.register(Evaluation, site=site)
class RunAdmin(HistoryAdmin):
    about = "An agent's tests run before each deploy, and whenever you ask."
    when_empty = "Open an agent, add a test under Tests, and press Run tests."
    list_display = ["run", "outcome", "by", "started"]
    linked_by = ("agent",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return super().get_queryset(request).select_related("agent", "version__agent").defer("version__data")

    def run(self, job: Job) -> str:
        return str(job)

    def outcome(self, job: Job) -> str:
        if job.status == Job.Status.RUNNING:
            return display.badge("Running")
        is_well = testing.passed(results := testing.results_of(job)) and not job.error
        return display.badge(testing.summary(results).rstrip("."), "production" if is_well else "danger")

    def by(self, job: Job) -> str:
        return str(job.caller["name"])

    @admin.display(ordering="created_at")
    def started(self, job: Job) -> str:
        return display.ago(job.created_at)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        job = self.get_object(request, object_id)
        results = sorted(testing.results_of(job), key=lambda result: not result.faults)
        is_deployed = job.status == Job.Status.DONE and job.stages != [testing.STAGE] and job.version
        response = self.page(
            request,
            "admin/releases/run.html",
            job,
            outcome=self.outcome(job),
            news=releasing.news_of(job) if is_deployed else "",
            results=[(each, [(turn, traces.shown(turn.steps)) for turn in each.turns]) for each in results],
        )
        if job.status == Job.Status.RUNNING:
            response.headers["Refresh"] = "1"
        return response

    def get_urls(self) -> list[URLPattern]:
        return [self.row_path("override", self.override, "POST", OWNERS_CHANGE), *super().get_urls()]

    def override(self, request: HttpRequest, job: Job) -> HttpResponse:
        return deploying.follow(request, pipeline.override(caller_of(request), job, request.POST.get("reason", "")))
