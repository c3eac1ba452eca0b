"""Serving an agent's draft in the environment `trial`, where no side effect is real."""

from typing import Any

from django.db import transaction

from builder import checks, drafts
from builder.caller import Caller
from builder.models import TRIAL, Agent, Deployment, Version


@transaction.atomic
def serve_draft(caller: Caller, agent: Agent) -> None:
    """Raises `Invalid` if the draft cannot work."""
    caller.require("builder")
    spec = drafts.spec_of(agent)
    checks.check(agent.workspace_id, spec)
    place: dict[str, Any] = {"workspace_id": agent.workspace_id, "agent": agent}
    data = spec.model_dump(mode="json")
    served = Deployment.with_trials.filter(agent=agent, environment=TRIAL).first()
    if not served or served.version.data != data:
        version = Version.with_trials.create(**place, number=0, data=data, author=caller.name)
        Deployment.with_trials.update_or_create(**place, environment=TRIAL, defaults={"version": version})
