"""Telling staff of an event. Call these in the transaction that causes it: the notice is stored, or neither is."""

from typing import Any

from django.utils.http import urlencode

from builder import access, links
from builder.models import Agent, Environment, Workspace
from runtime.models import Conversation, Notice, Recipient
from runtime.models.notices import Event

__all__ = ["Event", "conversation_ended", "notify", "notify_about"]


def notify(
    about: Agent | Workspace,
    event: Event,
    subject: str,
    text: str = "",
    *,
    path: str = "",
    once: str | None = None,
    conversation_id: str | None = None,
    **data: Any,
) -> None:
    """Store a notice for each recipient who wants the event.

    `path` is the admin page to open, below the public address; by default the agent's. `data` is for webhooks. Of the
    notices with the same event, agent and `once`, only the first is sent.
    """
    agent, workspace = (about, about.workspace) if isinstance(about, Agent) else (None, about)
    recipients = [each for each in Recipient.objects.within(workspace.pk) if event in each.events]
    if not recipients:
        return
    path = path or f"/admin/builder/agent/{about.pk}/change/"
    url = links.absolute(f"{path}?{urlencode({access.WORKSPACE: workspace.slug})}")
    content = {
        "workspace_id": workspace.pk,
        "conversation_id": conversation_id,
        "event": event,
        "once": once and f"{agent and agent.pk}:{once}",
        "subject": " ".join(subject.split())[:300],
        "text": text,
        "data": {"workspace": workspace.slug, "agent": agent and agent.slug, "url": url, **data},
    }
    Notice.objects.bulk_create([Notice(recipient=each, **content) for each in recipients], ignore_conflicts=True)


def notify_about(conversation_id: str, event: Event, subject: str, text: str = "", **data: Any) -> None:
    """`notify` for what happens in a conversation, and by default with a link to the inbox. Trials reach nobody."""
    conversation = Conversation.objects.select_related("agent").defer("state").get(pk=conversation_id)
    agent, environment = conversation.agent, conversation.environment
    if agent.shipped or environment not in (Environment.PRODUCTION, Environment.TEST):
        return
    name = agent.name if environment == Environment.PRODUCTION else f"{agent.name} ({environment})"
    where = {"conversation": conversation_id, "environment": environment, "channel": conversation.channel}
    data = {"path": "/admin/inbox/", "user": conversation.user, **where, **data}
    notify(agent, event, f"{name}: {subject}", text, conversation_id=conversation_id, **data)


def conversation_ended(conversation_id: str) -> None:
    path = f"/admin/runtime/conversation/{conversation_id}/change/"
    notify_about(conversation_id, Event.CONVERSATION_ENDED, "a conversation ended", path=path, once=conversation_id)
