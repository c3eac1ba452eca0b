from django.db import models

from runtime.models.conversations import Conversation


class Completion(models.Model):
    """A request to the OpenAI API, and the turn that answers it. Such a client sends no ids, only what was said."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField(help_text="The turn's.")
    digest = models.CharField(max_length=64, help_text="Of the caller, the messages and any Idempotency-Key.")
    head = models.CharField(  # noqa: DJ001
        max_length=64, null=True, help_text="Finds it from the next request. Null once the conversation has gone on."
    )
    trail = models.TextField(help_text="If it names a user: a short hash of each message, newest first.")
    inherited = models.PositiveIntegerField(help_text="How many of the client's exchanges precede the conversation.")
    lead = models.TextField(help_text="What the reply says first: the unseen end of the turn before.")
    skip = models.PositiveIntegerField(help_text="How much of the turn's text the client had already got.")

    class Meta:
        indexes = [
            models.Index(fields=["digest", "id"], name="completion_digests"),
            models.Index(fields=["head", "id"], condition=models.Q(head__isnull=False), name="completion_heads"),
        ]

    def __str__(self) -> str:
        return f"Completion {self.pk}"
