from typing import Any, Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models


class WorkspaceQuerySet(models.QuerySet["Workspace"]):
    def open_to(self, user: User) -> Self:
        return self.all() if user.is_superuser else self.filter(memberships__user=user)


class Workspace(models.Model):
    """A team's agents, connections and conversations. Nothing is shared between workspaces."""

    DEFAULT = "default"

    name = models.CharField(max_length=200)
    slug = models.SlugField(unique=True, help_text="Its name in links and for the command line's --workspace.")
    budgets = models.TextField(default="{}", editable=False, help_text="A Budgets spec, which every turn reads.")

    objects = WorkspaceQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class ScopedQuerySet[M: models.Model](models.QuerySet[M]):
    def within(self, workspace_id: int) -> Self:
        """What a workspace's builders may see. The admin, the API and the commands all start from here."""
        model: Any = self.model
        return self.filter(workspace_id=workspace_id, **model.VISIBLE)


class MemberRole(models.TextChoices):
    VIEWER = "viewer"
    OPERATOR = "operator"
    BUILDER = "builder"
    OWNER = "owner"


class Membership(models.Model):
    VISIBLE: dict[str, Any] = {}

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=MemberRole, default=MemberRole.BUILDER)

    objects = ScopedQuerySet.as_manager()

    class Meta:
        verbose_name = "member"
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership")]

    def __str__(self) -> str:
        return str(self.user)


class Scoped(models.Model):
    """A row that belongs to one workspace."""

    VISIBLE: dict[str, Any] = {}

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", editable=False)
    created_at = models.DateTimeField("created", auto_now_add=True)

    objects = ScopedQuerySet.as_manager()

    class Meta:
        abstract = True


class Stageable(Scoped):
    """A row that the pipeline may be in the middle of building. It is hidden until then, and goes if that fails."""

    VISIBLE: dict[str, Any] = {"staged_by": None}

    staged_by = models.ForeignKey("builder.Job", models.CASCADE, null=True, related_name="+", editable=False)

    class Meta:
        abstract = True
