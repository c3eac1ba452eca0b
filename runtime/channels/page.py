"""The chat page."""

from contextlib import suppress

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder import access
from builder.accounts.pages import lacks_password
from builder.caller import Caller
from builder.errors import PlatformError, Unauthenticated
from builder.models import Agent, Environment, Workspace
from builder.spec.agent import WIZARD
from runtime.channels import callers, looks
from runtime.turns import permissions


@never_cache
@require_safe
def chat(request: HttpRequest, slug: str) -> HttpResponse:
    environment = request.GET.get("environment", Environment.PRODUCTION)
    query = request.GET.copy()
    query.setdefault(access.WORKSPACE, workspace_meant(request, slug))
    request.GET = query  # type: ignore[assignment]
    try:
        caller = callers.identify(request, new_visitor=callers.new_visitor_id())
        agent_id, program = permissions.live_agent(caller, slug, environment)
    except PlatformError as error:
        is_hidden = isinstance(error, Unauthenticated)
        if is_hidden and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        context = {
            "message": f'There is no agent "{slug}" that you may talk to.' if is_hidden else error.message,
            "admin_url": reverse("admin:index") if request.user.is_authenticated else None,
        }
        return render(request, "chat/unavailable.html", context, status=404)

    needs_password = isinstance(request.user, User) and lacks_password(request.user)
    config = looks.config(program.spec, slug, request.GET[access.WORKSPACE]) | {
        "environment": environment,
        "viewer": f"{caller.kind}:{caller.id}",
        "csrfToken": get_token(request),
        "adminUrl": admin_url(request, caller, slug, agent_id),
        "passwordUrl": reverse("admin:password_change") if needs_password else None,
        "isStaff": caller.has("operator"),
        "isWizard": slug == WIZARD,
        "isVisitor": caller.kind == "visitor",
    }
    response = render(request, "chat/page.html", {"config": config})
    response["Content-Security-Policy"] = looks.policy(program.spec.widget)
    if caller.kind == "visitor":
        response.cookies.update(callers.visitor_cookie(caller.id))
    return response


def workspace_meant(request: HttpRequest, slug: str) -> str:
    """A link that names no workspace is for the default one if it has that agent, else the member's current one."""
    in_default = Agent.objects.filter(workspace__slug=Workspace.DEFAULT, slug=slug, shipped=False)
    if isinstance(user := request.user, User) and not in_default.exists():
        with suppress(PlatformError):
            return access.current_workspace(request, user).slug
    return Workspace.DEFAULT


def admin_url(request: HttpRequest, caller: Caller, slug: str, agent_id: int) -> str | None:
    if caller.kind != "member":
        return None
    path = reverse("admin:index") if slug == WIZARD else reverse("admin:builder_agent_change", args=[agent_id])
    return f"{path}?{access.WORKSPACE}={request.GET[access.WORKSPACE]}"
