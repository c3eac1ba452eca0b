"""Deleting conversations that have been idle for longer than their agent keeps them."""

import time
from datetime import timedelta
from typing import NamedTuple

from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from builder import audit
from builder.caller import Caller
from builder.models import TRIAL, Agent, AuditEntry, Deployment, Environment, Version, Workspace
from runtime.models import Conversation, Remembered, Spending, Tally, Turn
from runtime.privacy import holdings

TRIAL_DAYS = 30
COUNTER_DAYS = 40
"""A budget's longest period is a month."""
CONVERSATIONS_AT_ONCE, COUNTERS_AT_ONCE = 20, 1_000
PAUSE_SECONDS = 0.02
"""SQLite has no queue: other writers get in only between transactions."""


class Policy(NamedTuple):
    workspace_id: int
    agent: Agent | None
    """None for all."""
    environment: str
    days: int

    def overdue(self) -> QuerySet[Conversation]:
        idle = {"updated_at__lt": timezone.now() - timedelta(days=self.days), "environment": self.environment}
        conversations = Conversation.objects.within(self.workspace_id).filter(**idle).order_by("updated_at")
        return conversations.filter(agent=self.agent) if self.agent else conversations

    def held(self) -> QuerySet[Conversation]:
        """Overdue, but kept until what waits in them is settled."""
        return self.overdue().filter(holdings.waiting())

    def due(self) -> QuerySet[Conversation]:
        return self.overdue().exclude(holdings.unfinished() if self.environment == TRIAL else holdings.waiting())


def policies(agents: QuerySet[Agent]) -> list[Policy]:
    """What the live version says, or else the one that answered last. A draft deletes nothing."""
    found = []
    for environment in Environment.values:
        there = {"agent": OuterRef("pk"), "environment": environment}
        sources = (Deployment.objects.filter(**there), Tally.objects.filter(**there).order_by("-hour", "-id"))
        in_force = agents.annotate(in_force=Coalesce(*(Subquery(rows.values("version")[:1]) for rows in sources)))
        versions = Version.objects.filter(pk__in=in_force.values("in_force")).values_list(
            "agent", "data__retention_days"
        )
        days = {agent_id: days for agent_id, days in versions if days}
        found += [Policy(each.workspace_id, each, environment, days[each.pk]) for each in agents.filter(pk__in=days)]
    return found


def sweep(seconds: float) -> bool:
    """Delete for about that long at most. Returns whether nothing more is due."""
    give_up = time.monotonic() + seconds
    trials = [Policy(pk, None, TRIAL, TRIAL_DAYS) for pk in Workspace.objects.values_list("pk", flat=True)]
    for policy in [*policies(Agent.objects.all()), *trials]:
        while batch := list(policy.due().values_list("pk", flat=True)[:CONVERSATIONS_AT_ONCE]):
            delete(policy, batch)
            if time.monotonic() > give_up:
                return False
            time.sleep(PAUSE_SECONDS)
    SessionStore.clear_expired()
    empty_snapshots()
    counters = Spending.objects.filter(day__lt=timezone.now() - timedelta(days=COUNTER_DAYS)).exclude(user="")
    old = list(counters.values_list("pk", flat=True)[:COUNTERS_AT_ONCE])
    Spending.objects.filter(pk__in=old).delete()
    return len(old) < COUNTERS_AT_ONCE


def empty_snapshots() -> None:
    """Of the drafts that the playground ran. The bare rows stay, since deleting one would read through all turns."""
    old = Version.with_trials.filter(number=0, created_at__lt=timezone.now() - timedelta(days=TRIAL_DAYS))
    served = Deployment.with_trials.filter(environment=TRIAL).values("version")
    for pk, agent_id in old.filter(data__name__isnull=False).exclude(pk__in=served).values_list("pk", "agent"):
        trials = Conversation.objects.filter(agent=agent_id, environment=TRIAL)
        if not Turn.objects.filter(conversation__in=trials, version=pk).exists():
            old.filter(pk=pk).update(data={})


@transaction.atomic
def delete(policy: Policy, batch: list[str]) -> None:
    """Those that are still due once they are locked: a message may have come since they were chosen."""
    list(Conversation.objects.filter(pk__in=batch).select_for_update().values("pk"))
    due = policy.due().filter(pk__in=batch)
    users = list(due.values_list("agent", "channel", "user"))
    due.delete()
    same = {name: OuterRef(name) for name in ("agent", "environment", "channel", "user")}
    memory = Remembered.objects.filter(~Exists(Conversation.objects.filter(**same)), environment=policy.environment)
    for agent_id, channel, user in set(users):
        memory.filter(agent=agent_id, channel=channel, user=user).delete()
    if policy.agent and users:
        note(policy, policy.agent)


def note(policy: Policy, agent: Agent) -> None:
    """Once a day, or the log would hold little else."""
    action, detail = "deleted old conversations of", f"Idle for over {policy.days} days, in {policy.environment}"
    lately = AuditEntry.objects.filter(workspace=agent.workspace_id, created_at__gt=timezone.now() - timedelta(days=1))
    if not lately.filter(action=action, subject=str(agent), detail=detail).exists():
        audit.record(Caller.system(agent.workspace_id), action, agent, detail)
