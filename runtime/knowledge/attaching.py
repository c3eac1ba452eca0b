"""The knowledge base of an agent, and giving one to an agent that has none."""

from contextlib import suppress

from django.db import transaction

from builder import drafts
from builder.caller import Caller
from builder.errors import Invalid, PlatformError
from builder.models import Agent, LangChainTask
from builder.models.agents import free_name
from builder.roles import tasks_of
from builder.spec.llm import LlmStep
from builder.spec.role import Knowledge
from runtime.knowledge.models import KnowledgeBase


class Attachment:
    """The knowledge of the agent's first task. Raises `PlatformError` if it has no task."""

    def __init__(self, agent: Agent) -> None:
        if not (task := tasks_of(agent).first()):
            raise PlatformError(f'"{agent}" has no LangChain task, so nothing in it could search documents.')
        self.agent, self.task = agent, task
        self.named = [used.base for used in LlmStep.parse(task.data).knowledge]
        self.base = KnowledgeBase.objects.within(agent.workspace_id).filter(name__in=self.named).first()

    def current(self) -> list[str]:
        """The environments that run the draft as it is, where deploying it again changes nothing else."""
        draft = drafts.spec_of(self.agent)
        return [live.environment for live in self.agent.deployments.all() if live.version.spec == draft]

    @transaction.atomic
    def give_base(self, caller: Caller) -> KnowledgeBase:
        """Always a new one: an existing base of the agent's name may hold what its users must not see."""
        bases = KnowledgeBase.objects.within(caller.workspace_id)
        base = KnowledgeBase(name=self.named[0] if self.named else free_name(bases, "name", self.agent.slug))
        base.prepare(caller)
        base.store()
        if not self.named:
            self.task.take(LlmStep.parse({**self.task.data, "knowledge": [Knowledge(base=base.name).dump()]}))
            self.task.save()
        return base


def agents_using(base: KnowledgeBase) -> list[Agent]:
    """Those whose draft searches it."""
    tasks = LangChainTask.objects.within(base.workspace_id).filter(config__icontains=base.name)
    agents: list[Agent | None] = []
    for task in tasks.filter(package__agent__archived_at=None).select_related("package__agent"):
        with suppress(Invalid):
            if any(used.base == base.name for role in LlmStep.parse(task.data).roles for used in role.knowledge):
                agents.append(task.package.agent if task.package else None)
    return [agent for agent in dict.fromkeys(agents) if agent]
