"""The shortest way from an agent to its documents."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from builder.admin import deploying
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.models import Agent
from runtime.knowledge.admin import contents
from runtime.knowledge.attaching import Attachment


def for_agent(request: HttpRequest, slug: str) -> HttpResponse:
    """Opens the agent's base. If it has none, a button gives it one."""
    caller = caller_of(request)
    agent = get_object_or_404(Agent.objects.within(caller.workspace_id), slug=slug)
    attachment = Attachment(agent)
    if attachment.base:
        return redirect(contents.url_of(attachment.base))
    current = attachment.current()
    if request.method != "POST":
        lead = "It gets a knowledge base of its own, which it searches to answer. "
        lead += "That change goes live at once." if current else "That change goes live when you deploy its draft."
        return site.page(request, "admin/form_page.html", title=f"Add documents to {agent}", lead=lead, submit="Go on")
    onward: HttpResponse = redirect(url := contents.url_of(attachment.give_base(caller)))
    for environment in () if attachment.named else current:
        onward = deploying.deploy(request, agent, environment, then=url)
    return onward
