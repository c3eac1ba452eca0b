"""The widget: the script that a site loads, the page in its frame, and the visitor's pass. None uses a cookie."""

import hashlib
import json
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from builder import access
from builder.errors import NotFound, PlatformError
from builder.models import Deployment, Environment, Workspace
from builder.spec.agent import AgentSpec
from runtime.channels import looks, passes
from runtime.turns.programs import program_of

LOADER = Path(__file__).parents[1] / "static/chat/loader.js"
SCRIPT = "text/javascript; charset=utf-8"


def live(request: HttpRequest, slug: str) -> tuple[int, int, AgentSpec]:
    """The ids of the workspace and the agent, and the live spec. Raises `NotFound` unless it has a widget."""
    workspace = request.GET.get(access.WORKSPACE, Workspace.DEFAULT).replace("\0", "")
    found = Deployment.objects.filter(workspace__slug=workspace, agent__slug=slug, environment=Environment.PRODUCTION)
    for workspace_id, agent_id, version_id in found.values_list("workspace_id", "agent_id", "version_id"):
        spec = program_of(version_id).spec
        if spec.widget.origins and (spec.access == "public" or spec.widget.identity_secret):
            return workspace_id, agent_id, spec
    raise NotFound(
        f'The agent "{slug}" has no widget in production. Its widget page in the admin says what is missing.'
    )


@cache
def loader() -> str:
    return LOADER.read_text()


@require_safe
@cache_control(public=True, max_age=60)
def script(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        _, _, spec = live(request, slug)
    except NotFound as error:  # A browser would not run a 404, and so not show its cause.
        return HttpResponse(f"console.warn({json.dumps(error.message)});", SCRIPT)
    words = {key: spec.widget.word(key) for key in ("open_chat", "close_chat", "unread")}
    config = {"origins": spec.widget.origins, "words": words, **looks.launcher(spec)}
    return HttpResponse(f"(() => {{\nconst config = {json.dumps(config)};\n{loader()}}})();", SCRIPT)


@require_safe
@never_cache
@xframe_options_exempt
def frame(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        _, _, spec = live(request, slug)
    except NotFound as error:
        return render(request, "chat/unavailable.html", {"message": error.message}, status=404)
    config = looks.config(spec, slug, request.GET.get(access.WORKSPACE, Workspace.DEFAULT)) | {
        "environment": Environment.PRODUCTION,
        "passUrl": f"{settings.PREFIX}/chat/{slug}/widget/pass/",
        "isVisitor": True,
    }
    response = render(request, "chat/page.html", {"config": config, "is_widget": True})
    response["Content-Security-Policy"] = looks.policy(spec.widget, framed_by=spec.widget.origins)
    return response


@require_POST
@never_cache
@csrf_exempt
def visitor_pass(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        workspace_id, agent_id, spec = live(request, slug)
        if identity := request.POST.get("identity", "").strip():
            visitor = passes.signed(workspace_id, agent_id, spec.widget, identity)
        elif spec.access == "public":
            visitor = passes.stranger(workspace_id, agent_id, request.POST.get("pass", ""))
        else:
            raise passes.refused("The agent is private, so the widget needs a signed identity.")
    except PlatformError as error:
        return JsonResponse(error.body(), status=error.status)
    viewer = hashlib.sha256(visitor.id.encode()).hexdigest()[:16]  # Keeps apart what the site stores for each.
    return JsonResponse({"pass": passes.issue(visitor), "viewer": viewer, "signed": visitor.is_signed})
