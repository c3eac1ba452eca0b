from django.db import models

from builder.errors import Invalid, Problem
from builder.models import Agent, Environment
from builder.models.workspaces import Scoped


class Intent(Scoped):
    """A name in the managed API's address, and the deployment that it leads to. It wins over an agent's slug."""

    name = models.SlugField(
        max_length=100, db_index=False, help_text="What your software asks for, such as order-status."
    )
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="intents")
    environment = models.CharField(max_length=20, choices=Environment, default=Environment.PRODUCTION)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_intent_name")]

    def __str__(self) -> str:
        return self.name

    def check_route(self) -> None:
        """Raises `Invalid`."""
        if Intent.objects.within(self.workspace_id).filter(name=self.name).exclude(pk=self.pk).exists():
            raise Invalid(Problem(("name",), f'there is already an intent "{self.name}"'))
        if not self.agent.deployments.filter(environment=self.environment).exists():
            raise Invalid(Problem(("environment",), f'"{self.agent}" is not deployed to {self.environment}'))
