"""The page on which staff answer a conversation. Its script does the rest through the API."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token

from builder import access
from builder.admin import display
from builder.admin.current import workspace_of
from builder.admin.site import site
from builder.errors import NotFound
from builder.models import TRIAL
from runtime.admin import shown
from runtime.models import Conversation, Takeover

TURNS_SHOWN = 100


@site.route("inbox/live/<slug:conversation_id>/", "live")
def live(request: HttpRequest, conversation_id: str) -> HttpResponse:
    workspace = workspace_of(request)
    ours = Conversation.objects.within(workspace.pk).filter(agent__shipped=False).exclude(environment=TRIAL)
    conversation: Any = shown.with_who(ours).select_related("agent").filter(pk=conversation_id).first()
    if not conversation:
        raise NotFound("There is no such conversation. It may have been deleted.")
    takeover = Takeover.open().filter(conversation=conversation).first()
    config = {
        "api": f"{settings.PREFIX}/api/v1",
        "query": {access.WORKSPACE: workspace.slug},
        "csrfToken": get_token(request),
        "viewer": request.user.pk,
        "conversation": conversation.pk,
        "after": max(conversation.turns_finished - TURNS_SHOWN, 0) - 1,
        "who": shown.who(conversation, conversation.member_name),
    }
    return site.page(
        request,
        "admin/runtime/live.html",
        title="Live conversation",
        config=config,
        conversation=conversation,
        reason=takeover and takeover.reason,
        transcript_url=display.url_of(conversation),
        usual_name=conversation.agent.profile.widget.word("staff"),
    )
