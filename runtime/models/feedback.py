from django.db import models

from builder.models.workspaces import Scoped
from runtime.models.conversations import Conversation


class Feedback(Scoped):
    """What a user thought of one answer."""

    class Rating(models.TextChoices):
        UP = "up", "Good answer"
        DOWN = "down", "Bad answer"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="feedback", db_index=False)
    turn_number = models.PositiveIntegerField()
    rating = models.CharField(max_length=4, choices=Rating)
    comment = models.TextField(blank=True)
    handled_by = models.CharField(max_length=250, blank=True, help_text="Who dealt with a bad answer.")
    handled_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "feedback"
        ordering = ["-id"]
        indexes = [models.Index(fields=["workspace", "rating", "handled_at"], name="feedback_to_handle")]
        constraints = [models.UniqueConstraint(fields=["conversation", "turn_number"], name="one_feedback")]

    def __str__(self) -> str:
        return self.get_rating_display()
