"""Changing which version is live. The pipeline ends here; a rollback comes straight here, and runs no tests."""

from typing import Annotated

from django.db import transaction
from pydantic import Field

from builder import audit, checks
from builder.caller import Caller
from builder.errors import Conflict, Forbidden
from builder.models import Agent, Canary, Deployment, Environment, Job, Version
from builder.spec.agent import AgentSpec
from builder.spec.base import Numeric, Spec, Text
from builder.spec.budgets import Budget, Budgets


class Terms(Spec):
    """How a version is to go live."""

    note: Text = Field("", max_length=500)
    override: Text = Field("", max_length=500)
    """An owner's reason to run no tests."""
    canary: Annotated[int | None, Numeric] = Field(None, ge=1, le=99)
    """The percentage of conversations that get it. None is a full deploy."""

    def check(self, caller: Caller, environment: str) -> None:
        if self.override:
            caller.require("owner")
            if not self.override.strip():
                raise Conflict("An override needs a reason.")
        if self.canary and environment != Environment.PRODUCTION:
            raise Conflict("A canary runs only in production.")


PLAIN = Terms()


def check_budgets(caller: Caller, agent: Agent | None, spec: AgentSpec) -> None:
    """Only an owner loosens those that are in production, or else in the newest version. Raises `Forbidden`."""
    if not agent or caller.has("owner"):
        return
    ruling = agent.versions.filter(deployments__environment=Environment.PRODUCTION).first() or agent.versions.first()
    for key in Budgets.model_fields:
        stored = ruling and ruling.data.get(key)
        if stored and not (budget := Budget.parse(stored)).is_kept_by(getattr(spec, key)):
            name = "budget" if key == "budget" else "budget for each user"
            raise Forbidden(f'The {name} of "{agent}" is {budget}. Only an owner can raise or remove it.')


def release(caller: Caller, version: Version, environment: str, terms: Terms) -> None:
    """Call it in a transaction."""
    if terms.override:
        audit.record(caller, "overrode the tests of", version, terms.override)
    if terms.canary:
        start_canary(version, terms.canary)
        audit.record(caller, "started a canary of", version, f"for {terms.canary}% of conversations")
    elif version.serve(environment):
        audit.record(caller, "deployed", version, f"to {environment}")


def news_of(job: Job) -> str:
    assert job.version
    share = f" for {percent}% of conversations" if (percent := job.terms.get("canary")) else ""
    return f"Version {job.version.number} of “{job.agent}” is live in {job.environment}{share}."


def is_served(agent: Agent | None, spec: AgentSpec, environment: str) -> bool:
    """Whether it is live there already, or is the canary, and so is past its tests."""
    live = Deployment.objects.filter(agent=agent, environment=environment).first() if agent else None
    versions = [live.version, *(each.version for each in live.running_canary())] if live else []
    return any(version.data == spec.model_dump(mode="json") for version in versions)


def deployment_of(agent: Agent, environment: str) -> Deployment:
    """It stays locked until the transaction ends."""
    live: Deployment | None = agent.deployments.select_for_update().filter(environment=environment).first()
    if not live:
        raise Conflict(f'"{agent}" is not deployed to {environment}.', code="not_deployed")
    return live


def start_canary(version: Version, percent: int) -> None:
    """For the version that is the canary already, this only changes its share."""
    live = deployment_of(version.agent, Environment.PRODUCTION)
    if live.version == version:
        raise Conflict(f"Version {version.number} is live already, so there is nothing to compare it with.")
    if not live.running_canary().filter(version=version).update(percent=percent):
        live.end_canary(f"Replaced by a canary of version {version.number}.")
        place = {"workspace_id": live.workspace_id, "agent": live.agent, "deployment": live}
        Canary.objects.create(**place, version=version, against=live.version, percent=percent)


def mark_of(live: Deployment) -> str:
    canary = live.running_canary().first()
    return f"canary {canary.pk}" if canary else f"version {live.version_id}"


@transaction.atomic
def roll_back(caller: Caller, agent: Agent, environment: str = Environment.PRODUCTION, seen: str = "") -> Version:
    """End the canary if there is one, or else go back one deploy. Returns what is then live. The draft stays.

    `seen` is the `mark_of` the deployment as a page showed it, so that a second click does not go back further.
    """
    caller.require("builder")
    live = deployment_of(agent, environment)
    if seen and seen != mark_of(live):
        raise Conflict("What is live has changed since this page was opened, so nothing was rolled back.")
    if not live.end_canary(f"Rolled back by {caller.name}."):
        if not live.earlier:
            raise Conflict(f'"{agent}" has had no version in {environment} before version {live.version.number}.')
        live.version = Version.objects.get(pk=live.earlier.pop())
        checks.check(agent.workspace_id, AgentSpec.load(live.version.data))  # Its plugins must still be there.
        check_budgets(caller, agent, live.version.spec)
        live.save()
    audit.record(caller, "rolled back to", live.version, f"in {environment}")
    return live.version
