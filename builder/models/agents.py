from typing import Any

from django.db import models, transaction
from django.utils import timezone

from builder.errors import Invalid, NotFound, Problem
from builder.fields import JsonText
from builder.models.workspaces import Stageable
from builder.spec.agent import WIZARD, Profile


class Agent(Stageable):
    """With its packages and their steps, an agent's draft. What users talk to is a Version of it."""

    VISIBLE: dict[str, Any] = {"staged_by": None, "shipped": False}

    name = models.CharField(max_length=200)
    slug = models.SlugField(max_length=70)
    config = JsonText(default=dict, help_text="The rest of its profile.")
    shipped = models.BooleanField(default=False, editable=False)
    archived_at = models.DateTimeField("archived", null=True, editable=False)

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["workspace", "slug"], name="one_agent_slug")]
        indexes = [models.Index(fields=["workspace", "name"])]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, workspace_id: int, slug: str) -> Agent:
        """Raises `NotFound`."""
        agent: Agent | None = cls.objects.within(workspace_id).filter(slug=slug).first()
        if not agent:
            raise NotFound(f'There is no agent "{slug}".')
        return agent

    @property
    def profile(self) -> Profile:
        return Profile.parse({**self.config, "name": self.name, "slug": self.slug})

    def take(self, profile: Profile) -> None:
        """Set the fields from a profile or a whole spec. Raises `Invalid` if the slug is taken; saves nothing."""
        twins = Agent.objects.filter(workspace_id=self.workspace_id, slug=profile.slug).exclude(pk=self.pk)
        if twins.exists() or (profile.slug == WIZARD and not self.shipped):
            raise Invalid(Problem(("slug",), f'"{profile.slug}" is taken by another agent'))
        self.config = {key: value for key, value in profile.dump().items() if key in Profile.model_fields}
        self.name, self.slug = self.config.pop("name"), self.config.pop("slug")

    @transaction.atomic
    def archive(self) -> None:
        """Take it out of service. Its draft, versions and conversations stay."""
        self.deployments.all().delete()
        self.archived_at = self.archived_at or timezone.now()
        self.save(update_fields=["archived_at"])

    def restore(self) -> None:
        self.archived_at = None
        self.save(update_fields=["archived_at"])

    def undeploy(self, environment: str) -> None:
        self.deployments.filter(environment=environment).delete()


class Package(Stageable):
    """An ordered list of steps. Each turn runs all steps of all of an agent's packages."""

    agent = models.ForeignKey(Agent, models.CASCADE, null=True, blank=True, related_name="packages")
    position = models.PositiveIntegerField(default=0, help_text="Packages run from the lowest to the highest.")
    name = models.CharField(max_length=200, blank=True, help_text="Only for you, to tell packages apart.")

    class Meta:
        ordering = ["position", "id"]

    def __str__(self) -> str:
        return self.name or (f"Package of {self.agent}" if self.agent else f"Package {self.pk}")


def free_name(rows: models.QuerySet[Any], field: str, wanted: str) -> str:
    """`wanted`, with a number added if one of the rows has it already."""
    taken = {WIZARD, *rows.filter(**{f"{field}__startswith": wanted}).values_list(field, flat=True)}
    candidates = (wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in candidates if name not in taken)
