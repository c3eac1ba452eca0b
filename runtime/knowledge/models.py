from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models, transaction
from django.db.models import F
from django.db.models.functions import Cast
from django.utils import timezone

from builder.caller import Caller
from builder.errors import Conflict, Invalid, NotFound, Problem
from builder.models import Connection, Deployment
from builder.models.credentials import check_local_model
from builder.models.workspaces import Scoped
from builder.spec.base import suggestion
from builder.spec.llm import LlmStep

NO_MODEL = "none"
WITH_EMBEDDINGS = ("openai", "azure-openai", "gemini", "ollama", "openai-compatible")
RETRY_AFTER = timedelta(minutes=10)


class KnowledgeBase(Scoped):
    """Documents that agents can search."""

    name = models.SlugField(max_length=100, help_text="Agents name the base by this.")
    connection = models.SlugField(
        max_length=100, blank=True, help_text="Whose embeddings to use. Empty: a local model, which needs no key."
    )
    model = models.CharField(
        "embedding model",
        max_length=200,
        blank=True,
        help_text=f'With a connection, such as text-embedding-3-small. Empty: the local default. "{NO_MODEL}": '
        "search by keywords alone. A change indexes everything again.",
    )

    served_at = models.CharField(max_length=500, blank=True, editable=False, help_text="Where its vectors came from.")
    dimensions = models.PositiveIntegerField(default=0, editable=False)
    epoch = models.PositiveIntegerField(default=1, editable=False, help_text="Only vectors of this epoch count.")
    revision = models.PositiveBigIntegerField(default=0, editable=False, help_text="Rises when search must look again.")
    notice = models.TextField(blank=True, editable=False, help_text="Why passages cannot be embedded, if they cannot.")
    catch_up_at = models.DateTimeField(null=True, editable=False, help_text="When to embed what lacks a vector.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_knowledge_base_name")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, workspace_id: int, name: str) -> Self:
        bases = cls.objects.within(workspace_id)
        if base := bases.filter(name=name).first():
            return base
        hint = suggestion(name, list(bases.values_list("name", flat=True)))
        raise NotFound(f'There is no knowledge base "{name}". {hint}'.strip())

    @property
    def row(self) -> models.QuerySet[KnowledgeBase]:
        return KnowledgeBase.objects.filter(pk=self.pk)

    @property
    def is_due(self) -> bool:
        return bool(self.catch_up_at and self.catch_up_at <= timezone.now())

    def choose(self, connection: str | None, model: str | None) -> None:
        """None keeps a setting, except that a model does not outlast its connection."""
        if connection is not None and connection != self.connection:
            self.connection, self.model = connection, ""
        self.model = self.model if model is None else model

    def prepare(self, caller: Caller) -> None:
        """Check the fields. Raises `Invalid` or `Conflict`, and saves nothing."""
        self.workspace_id = caller.workspace_id
        if KnowledgeBase.objects.within(self.workspace_id).filter(name=self.name).exclude(pk=self.pk).exists():
            raise Invalid(Problem(("name",), f'there is already a knowledge base "{self.name}"'))
        if (stored := self.row.first()) and stored.name != self.name:
            stored.check_unused("renamed")
        if stored and (stored.connection, stored.model) == (self.connection, self.model):
            return
        if self.connection:
            self.check_connection()
        elif self.model in ("", NO_MODEL, settings.EMBEDDING_MODEL):
            self.model = self.model or settings.EMBEDDING_MODEL
        else:
            with Invalid.at("model"):
                check_local_model(caller, self.model)

    def check_connection(self) -> None:
        connections = {each.name: each for each in Connection.objects.within(self.workspace_id)}
        if not (connection := connections.get(self.connection)):
            cause = f'there is no connection "{self.connection}". {suggestion(self.connection, connections)}'
            raise Invalid(Problem(("connection",), cause.strip()))
        if connection.provider not in WITH_EMBEDDINGS:
            raise Invalid(Problem(("connection",), f"must be to one of these providers: {', '.join(WITH_EMBEDDINGS)}"))
        if self.model in ("", NO_MODEL, settings.EMBEDDING_MODEL):
            raise Invalid(Problem(("model",), "must be one of the connection's, such as text-embedding-3-small"))

    @transaction.atomic
    def store(self) -> None:
        """Save a prepared base."""
        if not self.pk:
            return self.save()
        if self.row.exclude(connection=self.connection, model=self.model).exists():
            self.start_epoch(self.row, served_at="", dimensions=0)
        self.row.update(name=self.name, connection=self.connection, model=self.model)
        return self.refresh_from_db()

    def start_epoch(self, rows: models.QuerySet[KnowledgeBase], **fields: Any) -> None:
        rows.update(epoch=F("epoch") + 1, revision=F("revision") + 1, notice="", catch_up_at=timezone.now(), **fields)

    def accepts(self, served_at: str, dimensions: int) -> bool:
        """Whether new vectors belong with those of `self.epoch`. If the model has been swapped, an epoch begins."""
        if (self.served_at, self.dimensions) == (served_at, dimensions):
            return True
        current, made = self.row.filter(epoch=self.epoch), {"served_at": served_at, "dimensions": dimensions}
        current.filter(dimensions=0).update(**made)
        self.start_epoch(current.exclude(**made), **made)
        return current.exists()

    def note_failure(self, cause: str) -> None:
        self.row.filter(epoch=self.epoch).update(notice=cause, catch_up_at=timezone.now() + RETRY_AFTER)

    def try_again(self) -> None:
        self.row.update(notice="", catch_up_at=timezone.now())

    def revise(self) -> None:
        self.row.update(revision=F("revision") + 1)

    def check_unused(self, change: str) -> None:
        users = set()
        # To read every live spec would take seconds in a large workspace.
        deployments = Deployment.objects.within(self.workspace_id).alias(text=Cast("version__data", models.TextField()))
        for live in deployments.filter(text__contains=f'"{self.name}"').select_related("version__agent"):
            roles = (role for task in live.version.spec.steps(LlmStep) for role in task.roles)
            if any(used.base == self.name for role in roles for used in role.knowledge):
                users.add(live.version.agent.name)
        if users:
            cause = f'"{self.name}" cannot be {change} while deployed agents use it: {", ".join(sorted(users)[:10])}.'
            raise Conflict(cause)


class Job(Scoped):
    """A row of a base that an indexer works on. This row is the truth; the broker only wakes an indexer."""

    holder = models.CharField(max_length=32, blank=True, editable=False)
    held_until = models.DateTimeField(default=timezone.now, editable=False)
    interruptions = models.PositiveSmallIntegerField(default=0, editable=False)
    error = models.TextField(blank=True, editable=False)

    class Meta:
        abstract = True


class Source(Job):
    """An address or a folder whose documents a base keeps up with."""

    class Kind(models.TextChoices):
        PAGE = "page"
        SITE = "site"
        FOLDER = "folder"

    base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="sources")
    kind = models.CharField(max_length=10, choices=Kind)
    address = models.TextField()
    refresh_hours = models.PositiveIntegerField(default=0, help_text="How often it is read again. 0: only on request.")
    due_at = models.DateTimeField(null=True, default=timezone.now, editable=False)
    listed_at = models.DateTimeField(null=True, editable=False)
    note = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["base", "kind", "address"], name="one_source")]

    def __str__(self) -> str:
        return self.address

    @property
    def is_due(self) -> bool:
        return bool(self.due_at and self.due_at <= timezone.now())


class Document(Job):
    class Status(models.TextChoices):
        QUEUED = "queued"
        READING = "reading"
        EMBEDDING = "embedding"
        READY = "ready"
        FAILED = "failed"

    BUSY = (Status.QUEUED, Status.READING, Status.EMBEDDING)

    base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="documents")
    sources = models.ManyToManyField(Source, related_name="documents", help_text="Those that have it.")
    key = models.CharField(max_length=64, help_text="The hash of its name, path or address. The same key replaces it.")
    title = models.CharField(max_length=500)
    url = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    progress = models.PositiveSmallIntegerField(default=0, help_text="From 0 to 100.")
    note = models.TextField(blank=True, help_text="What may be missing or wrong in its text.")
    passage_count = models.PositiveIntegerField("passages", default=0, help_text="Those that search finds.")
    epoch = models.PositiveIntegerField(default=0, help_text="The one in which all its passages were embedded.")
    end_user = models.CharField(max_length=12, blank=True, help_text="The reference of the one whom it quotes.")
    indexed_at = models.DateTimeField("indexed", null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["base", "key"], name="one_document_key")]
        indexes = [models.Index(fields=["status", "base", "held_until"])]

    def __str__(self) -> str:
        return self.title

    def outcome_since(self, moment: datetime) -> str:
        return "failed" if self.error else "indexed" if self.indexed_at and self.indexed_at >= moment else "unchanged"

    @property
    def passages(self) -> models.QuerySet[Passage]:
        return Passage.objects.filter(edition__document=self, edition__is_live=True).order_by("id")


class Edition(models.Model):
    """One content of a document. Search sees the live one while the next is being indexed.

    An edition with no document is rubbish, which an indexer clears bit by bit: deleting it at once could hold the
    database for seconds.
    """

    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="editions")
    is_live = models.BooleanField(default=False)
    kept_until = models.DateTimeField(null=True, help_text="Set while it is being stored, and has no document yet.")
    name = models.TextField(help_text="Its ending, or else the content type, says how to read it.")
    file = models.FileField(blank=True, default="", help_text="Kept until it has been read.")
    content_type = models.TextField(blank=True)
    digest = models.CharField(max_length=64)
    text_digest = models.CharField(max_length=64, blank=True, help_text="Set once it is split into passages.")
    title = models.CharField(max_length=500, blank=True)
    note = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Piece(models.Model):
    """Part of a file in `DatabaseStorage`."""

    name = models.CharField(max_length=100, default="", db_index=True)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Piece {self.pk}"


class Passage(models.Model):
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="passages", db_index=False)
    epoch = models.PositiveIntegerField(default=0, help_text="The base's, when the vector was made.")
    repeated = models.PositiveIntegerField(help_text="How many characters at its start an earlier passage has too.")
    text = models.TextField()
    terms = models.BinaryField()
    vector = models.BinaryField(default=b"")

    class Meta:
        indexes = [models.Index(fields=["edition", "epoch"])]

    def __str__(self) -> str:
        return self.text[:50]
