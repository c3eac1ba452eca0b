"""Running the pipeline from a page, and saying how it went. Call these outside any transaction."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.http import content_disposition_header

from builder import pipeline
from builder.admin.current import caller_of
from builder.admin.display import chat_url
from builder.errors import PlatformError
from builder.models import Agent, Job, Version
from builder.spec import files
from builder.spec.agent import AgentSpec


def deploy(request: HttpRequest, agent: Agent, environment: str, version: Version | None = None) -> None:
    try:
        announce(request, pipeline.wait(pipeline.deploy(caller_of(request), agent, environment, version)))
    except PlatformError as error:
        messages.error(request, f"Not deployed. {error.message}")


def announce(request: HttpRequest, job: Job) -> None:
    assert job.agent and job.version
    news = 'Version {} of “{}” is live in {}. <a class="ap-link" href="{}">Chat with it</a>'
    link = chat_url(job.agent, job.environment)
    messages.success(request, format_html(news, job.version.number, job.agent, job.environment, link))
    for warning in job.warnings:
        messages.warning(request, warning)


def agent_file(spec: AgentSpec, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.yaml")}
    return HttpResponse(files.write(spec), content_type="application/yaml; charset=utf-8", headers=headers)
