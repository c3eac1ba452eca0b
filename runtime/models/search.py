from django.db import models

from runtime.models.conversations import Conversation


class Stretch(models.Model):
    """The words of some consecutive turns, as search reads them. Most conversations fit into one."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="stretches")
    first_turn = models.PositiveIntegerField()
    words = models.TextField(help_text="A line for each turn.")

    def __str__(self) -> str:
        return f"From turn {self.first_turn}"
