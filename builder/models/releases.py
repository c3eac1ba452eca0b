from contextlib import suppress
from typing import Any

from django.db import models

from builder.errors import Invalid
from builder.models.agents import Agent
from builder.models.workspaces import Scoped
from builder.spec.agent import AgentSpec, ShippedSpec


class Environment(models.TextChoices):
    PRODUCTION = "production"
    TEST = "test"


class Version(Scoped):
    """One validated, self-contained spec. It never changes, and holds no secret."""

    VISIBLE: dict[str, Any] = {"agent__shipped": False}

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    data = models.JSONField()
    connections = models.JSONField(default=list, help_text="The names it uses; an empty one means the default.")
    author = models.CharField(max_length=200)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="one_version_number")]

    def __str__(self) -> str:
        return f"{self.agent} v{self.number}"

    @property
    def spec(self) -> AgentSpec:
        return (ShippedSpec if self.agent.shipped else AgentSpec).parse(self.data)

    @classmethod
    def of(cls, agent: Agent, spec: AgentSpec, author: str) -> Version:
        """The newest or a deployed version if it has this spec, or else a new one. Call it in a transaction."""
        newest = agent.versions.first()
        for version in filter(None, [newest, *agent.versions.filter(deployments__isnull=False)]):
            with suppress(Invalid):  # It may name a plugin's tool or flow that is gone.
                if version.spec == spec:
                    return version
        return agent.versions.create(
            workspace_id=agent.workspace_id,
            number=newest.number + 1 if newest else 1,
            data=spec.model_dump(mode="json"),  # With its defaults, so that a changed default never changes it.
            connections=sorted({model.connection for model in spec.models()}),
            author=author,
        )

    def serve(self, environment: str) -> None:
        """Make this the version that new turns in `environment` run."""
        live = {"version": self, "workspace_id": self.workspace_id}
        Deployment.objects.update_or_create(agent=self.agent, environment=environment, defaults=live)


class Deployment(Scoped):
    """The version that is live in one environment."""

    VISIBLE: dict[str, Any] = {"agent__shipped": False}

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="deployments")
    environment = models.CharField(max_length=20, choices=Environment, default=Environment.PRODUCTION)
    version = models.ForeignKey(Version, models.CASCADE, related_name="deployments")
    deployed_at = models.DateTimeField("deployed", auto_now=True)

    class Meta:
        ordering = ["-deployed_at"]
        constraints = [models.UniqueConstraint(fields=["agent", "environment"], name="one_deployment")]

    def __str__(self) -> str:
        return f"{self.version} in {self.environment}"
