"""Conversations and their turns."""

from functools import cached_property
from typing import Any

import msgspec
from django.db import models

from builder.models import TRIAL, Agent, Environment, Version
from builder.models.workspaces import Scoped
from runtime.engine import traces
from runtime.engine.records import TurnRecord
from runtime.engine.state import decode_state


def restrict_unless_trial(collector: Any, field: Any, conversations: Any, using: str) -> None:
    models.CASCADE(collector, field, conversations.filter(environment=TRIAL), using)
    models.RESTRICT(collector, field, conversations.exclude(environment=TRIAL), using)


class Conversation(Scoped):
    class Status(models.TextChoices):
        OPEN = "open"
        ENDED = "ended"

    class Channel(models.TextChoices):
        MEMBER = "member", "Member"
        VISITOR = "visitor", "Visitor"
        KEY = "key", "API"
        TERMINAL = "terminal", "Terminal"

    id = models.CharField(primary_key=True, max_length=32, editable=False)
    agent = models.ForeignKey(Agent, restrict_unless_trial, related_name="conversations", db_index=False)
    environment = models.CharField(max_length=20, choices=Environment)
    channel = models.CharField(max_length=10, choices=Channel)
    user = models.CharField(max_length=200, blank=True, help_text="Unique within the channel.")
    intent = models.CharField(max_length=100, null=True, help_text="Set if the managed API keeps it.")  # noqa: DJ001
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    takeover = models.CharField(max_length=10, blank=True, default="", help_text="Its open takeover's status.")
    title = models.CharField(max_length=100, blank=True, help_text="The start of the first message.")
    state = models.TextField(default="{}")
    findings = models.TextField(db_default="", help_text="For the model: what staff found out about unknown outcomes.")
    turns_taken = models.PositiveIntegerField(default=0)
    turns_finished = models.PositiveIntegerField(default=0, help_text="So also the number of the turn that may run.")
    turns_indexed = models.PositiveIntegerField(db_default=0, help_text="How many of them search knows.")
    updated_at = models.DateTimeField("last active", auto_now=True)

    class Meta:
        ordering = ["-id"]  # Ids start with the time.
        indexes = [
            models.Index(fields=["agent", "channel", "user"]),
            models.Index(
                fields=["workspace", "intent", "user", "id"], condition=models.Q(intent__isnull=False), name="managed"
            ),
            # With the later columns, a list tests its filters without reading the rows that it leaves out.
            models.Index(
                fields=["workspace", "updated_at", "id", "agent", "channel", "environment"], name="by_activity"
            ),
            models.Index(fields=["workspace", "id", "agent", "channel", "environment"], name="by_start"),
            models.Index(fields=["workspace", "user", "id"], name="by_user"),
            models.Index(
                fields=["id"], condition=models.Q(turns_indexed__lt=models.F("turns_finished")), name="to_index"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "intent", "user"],
                condition=models.Q(intent__isnull=False) & ~models.Q(status="ended"),
                name="one_managed_conversation",
            )
        ]

    def __str__(self) -> str:
        return self.title or "New conversation"

    @property
    def properties(self) -> dict[str, Any]:
        return decode_state(self.state).properties


class Turn(models.Model):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns", db_index=False)
    number = models.PositiveIntegerField()
    version = models.ForeignKey(Version, models.RESTRICT, related_name="+", db_index=False)
    status = models.CharField(max_length=20)
    data = models.TextField(help_text="A TurnRecord.")
    idempotency_key = models.CharField(max_length=64, null=True, help_text="Its hash.")  # noqa: DJ001
    request_digest = models.CharField(max_length=64, blank=True, help_text="Tells a repeat from a reuse of the key.")

    request = models.TextField(blank=True, help_text="What was sent, sealed if it may be secret. Kept while it runs.")
    journal = models.TextField(blank=True, help_text="What it has done so far. Kept while it runs.")
    epoch = models.PositiveIntegerField(default=0, help_text="Raised by each claim. Every write depends on it.")
    crashes = models.PositiveIntegerField(db_default=0, help_text="How often its lease lapsed.")
    lease_until = models.FloatField(
        null=True, help_text="Unix time. Null while it waits for approval, and once it has finished."
    )
    stop_requested = models.BooleanField(default=False)
    relay = models.TextField(null=True, help_text="Its events, while another process follows it.")  # noqa: DJ001
    restored = models.BooleanField(db_default=False, help_text="It was unfinished in a backup, and may have gone on.")

    exchange = models.TextField(null=True, help_text="What later turns show the model of it.")  # noqa: DJ001
    expressions = models.TextField(default="[]")
    trace = models.BinaryField(default=b"", help_text="See `runtime.engine.traces`.")
    tokens = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        indexes = [
            models.Index(fields=["lease_until"], condition=models.Q(lease_until__isnull=False), name="leases"),
            models.Index(fields=["conversation"], condition=models.Q(status="failed"), name="failed_turns"),
            models.Index(fields=["version", "conversation"], name="turns_by_version"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "number"], name="one_turn_number"),
            models.UniqueConstraint(
                fields=["conversation", "idempotency_key"],
                condition=models.Q(idempotency_key__isnull=False),
                name="one_idempotency_key",
            ),
        ]

    def __str__(self) -> str:
        return f"Turn {self.number}"

    @cached_property
    def record(self) -> TurnRecord:
        return msgspec.json.decode(self.data, type=TurnRecord)

    @property
    def trace_entries(self) -> list[traces.Entry]:
        return traces.unpack(self.trace)

    def trace_steps(self) -> list[traces.Entry]:
        entries = self.trace_entries
        earlier = Turn.objects.filter(conversation_id=self.conversation_id, number__in=traces.turns_named(entries))
        exchanges = {number: exchange or "[]" for number, exchange in earlier.values_list("number", "exchange")}
        return traces.steps_of(self.record, entries, exchanges)
