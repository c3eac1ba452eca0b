"""The knowledge base of an agent, and giving one to an agent that has none."""

from django.db import transaction

from builder import drafts
from builder.caller import Caller
from builder.errors import PlatformError
from builder.models import Agent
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
