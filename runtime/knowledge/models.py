from typing import Any

from django.db import models
from django.db.models import F
from django.utils import timezone

from builder.errors import NotFound
from builder.models.workspaces import Scoped
from builder.spec.base import suggestion


class KnowledgeBase(Scoped):
    """Documents that agents can search."""

    name = models.SlugField(max_length=100, help_text="Agents name the base by this.")
    connection = models.SlugField(
        max_length=100, blank=True, help_text="Whose embeddings to use. Empty: the local model, which needs no key."
    )
    model = models.CharField(
        "embedding model", max_length=200, blank=True, help_text="The connection's, such as text-embedding-3-small."
    )

    embedder = models.CharField(max_length=800, blank=True, editable=False, help_text="What made its vectors.")
    dimensions = models.PositiveIntegerField(default=0, editable=False)
    epoch = models.PositiveIntegerField(default=1, editable=False, help_text="Rises when either of those changes.")
    revision = models.PositiveBigIntegerField(default=0, editable=False, help_text="Rises when search must look again.")
    notice = models.TextField(blank=True, editable=False, help_text="Why search has only keywords, if it has.")
    retry_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_knowledge_base_name")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, workspace_id: int, name: str) -> "KnowledgeBase":
        bases = cls.objects.within(workspace_id)
        if base := bases.filter(name=name).first():
            return base
        hint = suggestion(name, list(bases.values_list("name", flat=True)))
        raise NotFound(f'There is no knowledge base "{name}". {hint}'.strip())

    def revise(self) -> None:
        KnowledgeBase.objects.filter(pk=self.pk).update(revision=F("revision") + 1)


class Document(Scoped):
    VISIBLE: dict[str, Any] = {}

    base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="documents")
    title = models.CharField(max_length=500)
    url = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.title


class Passage(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text[:50]
