"""Running the pipeline from a page, and saying how it went. Call these outside any transaction."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import content_disposition_header

from builder import pipeline, releasing, testing
from builder.admin.current import caller_of
from builder.admin.display import chat_url, url_of
from builder.errors import PlatformError
from builder.models import Agent, Environment, Job, Version
from builder.releasing import Terms
from builder.spec import files
from builder.spec.agent import AgentSpec

CANARY = "canary"
"""A button's value, in place of an environment."""


def deploy(
    request: HttpRequest, agent: Agent, target: str, version: Version | None = None, then: str = ""
) -> HttpResponse:
    """Leads to the run of its tests if there are any, since those take a while. Otherwise to `then`, or the agent."""
    percent = request.POST.get("_percent") or "missing" if target == CANARY else None
    try:
        terms = Terms.parse({"note": request.POST.get("_note", "").strip(), "canary": percent})
        job = pipeline.deploy(caller_of(request), agent, Environment.PRODUCTION if percent else target, version, terms)
        return follow(request, job, then)
    except PlatformError as error:
        messages.error(request, f"Not deployed. {error.message}")
    return redirect(then or url_of(agent))


def follow(request: HttpRequest, job: Job, then: str = "") -> HttpResponse:
    """Raises `PlatformError` if the job fails."""
    if testing.STAGE in job.stages:
        return redirect("admin:builder_evaluation_change", job.pk)
    announce(request, pipeline.wait(job))
    return redirect(then or reverse("admin:builder_agent_change", args=[job.agent_id]))


def announce(request: HttpRequest, job: Job) -> None:
    assert job.agent and job.version
    news = releasing.news_of(job), chat_url(job.agent, job.environment)
    messages.success(request, format_html('{} <a class="ap-link" href="{}">Chat with it</a>', *news))
    for warning in job.warnings:
        messages.warning(request, warning)


def agent_file(spec: AgentSpec, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.yaml")}
    return HttpResponse(files.write(spec), content_type="application/yaml; charset=utf-8", headers=headers)
