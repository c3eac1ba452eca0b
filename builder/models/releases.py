from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from builder.fields import JsonText
from builder.models.agents import Agent
from builder.models.workspaces import Scoped, ScopedQuerySet
from builder.spec.agent import AgentSpec, ShippedSpec
from builder.spec.base import STORED


class Environment(models.TextChoices):
    PRODUCTION = "production"
    TEST = "test"


TRIAL = "trial"
"""The environment of the playground. It serves the draft, makes no side effects, and is listed nowhere."""


class WithoutTrials(models.Manager.from_queryset(ScopedQuerySet)):  # type: ignore[misc]
    """Hides the playground's rows from every query that does not ask for them."""

    def get_queryset(self) -> Any:
        return super().get_queryset().exclude(**self.model.OF_TRIALS)


class Version(Scoped):
    """One validated, self-contained spec. It never changes, and holds no secret."""

    VISIBLE: dict[str, Any] = {"agent__shipped": False}

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(help_text="0 for a draft that the playground runs.")
    data = JsonText()
    connections = models.JSONField(default=list, help_text="The names it uses; an empty one means the default.")
    author = models.CharField(max_length=200)
    note = models.CharField(max_length=500, blank=True, default="")

    OF_TRIALS = {"number": 0}
    objects: ClassVar[Any] = WithoutTrials()
    with_trials = models.Manager["Version"]()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "number"], condition=models.Q(number__gt=0), name="one_version_number"
            )
        ]

    def __str__(self) -> str:
        return f"{self.agent} v{self.number}"

    @property
    def spec(self) -> AgentSpec:
        with STORED.set(True):
            return (ShippedSpec if self.agent.shipped else AgentSpec).load(self.data)

    @classmethod
    def of(cls, agent: Agent, spec: AgentSpec, author: str, note: str = "") -> Version:
        """The newest or a deployed version if it has this spec, or else a new one. Call it in a transaction."""
        newest = agent.versions.first()
        canaries = (each.version for each in agent.canaries.filter(ended_at=None))
        for version in filter(
            None, dict.fromkeys([newest, *agent.versions.filter(deployments__isnull=False), *canaries])
        ):
            if version.spec == spec:
                return version
        return agent.versions.create(
            workspace_id=agent.workspace_id,
            number=newest.number + 1 if newest else 1,
            data=spec.model_dump(mode="json"),  # With its defaults, so that a changed default never changes it.
            connections=sorted({model.connection for model in spec.models()}),
            author=author,
            note=note,
        )

    def serve(self, environment: str) -> bool:
        """Make this the version that new turns in `environment` run. Returns False if it was. Needs a transaction."""
        live, is_new = Deployment.objects.select_for_update().get_or_create(
            agent=self.agent, environment=environment, defaults={"version": self, "workspace_id": self.workspace_id}
        )
        if live.version_id == self.pk:
            return bool(is_new)
        live.running_canary().filter(version=self).end("Deployed to everybody.")
        live.end_canary(f"Ended by the deploy of version {self.number}.")
        live.earlier, live.version = [*live.earlier, live.version_id], self
        live.save()
        return True


class Deployment(Scoped):
    """The version that is live in one environment."""

    VISIBLE: dict[str, Any] = {"agent__shipped": False}

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="deployments")
    environment = models.CharField(max_length=20, choices=Environment, default=Environment.PRODUCTION)
    version = models.ForeignKey(Version, models.CASCADE, related_name="deployments")
    deployed_at = models.DateTimeField("deployed", auto_now=True)
    earlier = models.JSONField(default=list, help_text="The ids of the versions that it served before, oldest first.")

    OF_TRIALS = {"environment": TRIAL}
    objects: ClassVar[Any] = WithoutTrials()
    with_trials = models.Manager["Deployment"]()

    class Meta:
        ordering = ["-deployed_at"]
        constraints = [models.UniqueConstraint(fields=["agent", "environment"], name="one_deployment")]

    def __str__(self) -> str:
        return f"{self.version} in {self.environment}"

    def running_canary(self) -> CanaryQuerySet:
        return Canary.objects.filter(deployment=self, ended_at=None)

    def end_canary(self, outcome: str) -> bool:
        return self.running_canary().end(outcome)


class CanaryQuerySet(ScopedQuerySet["Canary"]):
    def end(self, outcome: str) -> bool:
        """Returns whether one was running."""
        return bool(self.filter(ended_at=None).update(ended_at=timezone.now(), outcome=outcome))


class Canary(Scoped):
    """A version on trial with a share of production's conversations. A conversation's id decides its side."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="canaries")
    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    against = models.ForeignKey(Version, models.CASCADE, related_name="+", help_text="The live version.")
    percent = models.PositiveSmallIntegerField()
    ended_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=500, blank=True, help_text="How it ended.")

    objects: ClassVar[Any] = CanaryQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "canaries"
        constraints = [models.UniqueConstraint(fields=["agent"], condition=models.Q(ended_at=None), name="one_canary")]

    def __str__(self) -> str:
        return f"{self.version} for {self.percent}% of conversations"
