"""Retention, and one end user's data."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_safe

from builder.admin.current import caller_of
from builder.admin.site import site
from builder.models import Agent
from runtime.admin import shown
from runtime.models import Conversation
from runtime.privacy import holdings, retention
from runtime.privacy.end_users import IN_DOUBT, NEEDS, EndUser

LABELS = {
    "turns": "Turns, with their traces",
    "follow_ups": "Follow-ups",
    "memory": "Remembered values",
    "knowledge": "Answers in knowledge",
    "tests": "Tests that quote them",
}


@site.route("privacy/", "privacy", NEEDS)
@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    return site.page(
        request,
        "admin/runtime/privacy.html",
        title="Privacy",
        channels={"key": "A user of the API", "visitor": "A visitor of the chat"},
        policies=retention.policies(Agent.objects.within(caller_of(request).workspace_id)),
        trial_days=retention.TRIAL_DAYS,
    )


@site.route("privacy/end-user/", "end_user", NEEDS)
@require_http_methods(["GET", "POST"])
def end_user(request: HttpRequest) -> HttpResponse:
    person = EndUser.named(caller := caller_of(request), request.GET)
    if request.method == "POST":
        person.erase(caller)
        messages.success(request, f"Everything about that user is erased. The audit log calls them {person.reference}.")
        return redirect("admin:privacy")
    latest = shown.with_who(person.conversations).first() or Conversation(channel=person.channel, user=person.user)
    held = {name: count for name, count in person.counts().items() if count}
    return site.page(
        request,
        "admin/runtime/end_user.html",
        title="Privacy",
        person=person,
        who=shown.who(latest, getattr(latest, "member_name", None)),
        counts={LABELS.get(name, name.replace("_", " ").capitalize()): count for name, count in held.items()},
        obstacle=IN_DOUBT if person.conversations.filter(holdings.in_doubt()).exists() else "",
        waiting=person.conversations.filter(holdings.waiting()).count(),
    )


@site.route("privacy/end-user/export/", "end_user_export", NEEDS)
@require_safe
def download(request: HttpRequest) -> Any:
    return EndUser.named(caller := caller_of(request), request.GET).export(caller)
