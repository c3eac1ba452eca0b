import json
from functools import lru_cache

from django.db import models

from builder.fields import JsonText
from builder.models.releases import Environment
from builder.models.workspaces import Scoped
from builder.spec.agent import AgentSpec


@lru_cache(maxsize=1)
def parse_once(text: str) -> AgentSpec:
    """Each stage reads its job anew, and a large spec takes seconds to validate."""
    return AgentSpec.parse(json.loads(text))


class Job(Scoped):
    """One run of the pipeline. This row is the truth; the broker only wakes a worker."""

    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    request_id = models.CharField(max_length=100, unique=True, help_text="The same request never makes two jobs.")
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    stages = models.JSONField(default=list)
    stages_done = models.PositiveSmallIntegerField(default=0)
    caller = models.JSONField()
    environment = models.CharField(max_length=20, choices=Environment)

    spec = JsonText(null=True, help_text="What to build, test or deploy. Kept if a test stopped it.")
    connection = models.JSONField(null=True, help_text="A connection to make for it, with the key sealed.")
    sealed_secrets = models.JSONField(default=dict, help_text="Secrets that an import found, by name.")
    always_new = models.BooleanField(default=False, help_text="If the slug is taken, take another.")
    agent = models.ForeignKey("builder.Agent", models.SET_NULL, null=True, related_name="+")
    version = models.ForeignKey("builder.Version", models.SET_NULL, null=True, related_name="+")
    terms = models.JSONField(default=dict, help_text="See `releasing.Terms`.")

    claimed_at = models.DateTimeField(null=True, help_text="Renewed by the process that runs its tests.")
    results = models.TextField(default="[]", help_text="Of its tests. See `testing.Result`.")
    warnings = models.JSONField(default=list)
    error = models.TextField(blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["updated_at"], condition=models.Q(status="running"), name="running_jobs")]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def agent_spec(self) -> AgentSpec:
        return parse_once(json.dumps(self.spec))


class Evaluation(Job):
    """A job that runs an agent's tests."""

    VISIBLE = {"stages__icontains": '"test"'}

    class Meta:
        proxy = True
        verbose_name = "test run"

    def __str__(self) -> str:
        purpose = "Tests" if self.stages == ["test"] else f"Deploy to {self.environment}"
        return f"{purpose}: {self.version or self.agent or (self.spec or {}).get('name', 'a deleted agent')}"
