"""The playground: a chat with the draft, in a frame beside the agent's form."""

from django.http import Http404, HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_safe

from builder.admin.current import caller_of, workspace_of
from builder.admin.site import site
from builder.caller import BUILDERS_ONLY
from builder.errors import Invalid
from builder.models import TRIAL, Agent
from builder.spec.widget import Widget
from runtime.channels import looks
from runtime.evaluation import playground


@site.route("playground/<int:agent_id>/", "playground", BUILDERS_ONLY)
@require_safe
@xframe_options_sameorigin
def frame(request: HttpRequest, agent_id: int) -> HttpResponse:
    caller, widget = caller_of(request), Widget()
    if not (agent := Agent.objects.within(caller.workspace_id).filter(pk=agent_id).first()):
        raise Http404
    try:
        playground.serve_draft(caller, agent)
    except Invalid as error:
        response = render(request, "chat/unavailable.html", {"message": f"The draft cannot work. {error.message}"})
    else:
        widget = agent.profile.widget
        config = looks.config(agent.profile, agent.slug, workspace_of(request).slug) | {
            "environment": TRIAL,
            "viewer": f"{caller.kind}:{caller.id}",
            "csrfToken": get_token(request),
            "isStaff": True,
            "traceUrl": reverse("admin:turn_trace", args=["CONVERSATION", 0]),
        }
        response = render(request, "admin/releases/playground.html", {"config": config})
    response["Content-Security-Policy"] = looks.policy(widget, ["'self'"])
    return response
