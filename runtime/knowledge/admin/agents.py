"""The shortest way from an agent to its documents."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from builder import drafts
from builder.admin import deploying
from builder.admin.current import caller_of
from builder.admin.site import site
from builder.caller import Caller
from builder.errors import PlatformError
from builder.models import Agent, LangChainTask
from builder.models.agents import free_name
from builder.spec.llm import LlmStep
from builder.spec.role import Knowledge
from runtime.knowledge.admin import contents
from runtime.knowledge.models import KnowledgeBase


def for_agent(request: HttpRequest, slug: str) -> HttpResponse:
    """Opens the agent's base. If it has none, a button gives it one."""
    caller = caller_of(request)
    agent = get_object_or_404(Agent.objects.within(caller.workspace_id), slug=slug)
    tasks = LangChainTask.objects.within(caller.workspace_id).filter(package__agent=agent)
    if not (task := tasks.order_by("package__position", "position").first()):
        raise PlatformError(f'"{agent}" has no LangChain task, so nothing in it could search documents.')
    named = [used.base for used in LlmStep.parse(task.data).knowledge]
    if base := KnowledgeBase.objects.within(caller.workspace_id).filter(name__in=named).first():
        return redirect(contents.url_of(base))
    draft = drafts.spec_of(agent)
    current = [live.environment for live in agent.deployments.all() if live.version.spec == draft]
    if request.method != "POST":
        lead = "It gets a knowledge base of its own, which it searches to answer. "
        lead += "That change goes live at once." if current else "That change goes live when you deploy its draft."
        return site.page(request, "admin/form_page.html", title=f"Add documents to {agent}", lead=lead, submit="Go on")
    base = give_base(caller, agent, task, named)
    for environment in () if named else current:
        deploying.deploy(request, agent, environment)
    return redirect(contents.url_of(base))


@transaction.atomic
def give_base(caller: Caller, agent: Agent, task: LangChainTask, named: list[str]) -> KnowledgeBase:
    """Always a new one: an existing base of the agent's name may hold what its users must not see."""
    bases = KnowledgeBase.objects.within(caller.workspace_id)
    base = KnowledgeBase(name=named[0] if named else free_name(bases, "name", agent.slug))
    base.prepare(caller)
    base.store()
    if not named:
        task.take(LlmStep.parse({**task.data, "knowledge": [Knowledge(base=base.name).dump()]}))
        task.save()
    return base
