from django.db import models

from builder.models.workspaces import Scoped


class AuditEntry(Scoped):
    """Who did what. It holds names and no references, so it outlasts the people and rows that it speaks of."""

    class Interface(models.TextChoices):
        ADMIN = "admin"
        API = "api", "API"
        COMMAND = "command", "Command line"
        WIZARD = "wizard"
        SYSTEM = "system"

    # Empty for what concerns the whole installation, which only superusers read.
    workspace = models.ForeignKey("builder.Workspace", models.CASCADE, null=True, related_name="+", editable=False)  # type: ignore[assignment]
    actor = models.CharField("who", max_length=250)
    actor_id = models.CharField(max_length=100, help_text="Such as member:3 or key:12. Names can change; this stays.")
    interface = models.CharField("through", max_length=10, choices=Interface)
    address = models.CharField("IP address", max_length=45, blank=True)
    action = models.CharField(max_length=100)
    kind = models.CharField(max_length=100, blank=True, help_text="What the subject is, such as agent.")
    subject = models.CharField(max_length=250)
    detail = models.CharField(max_length=2000, blank=True)

    class Meta:
        verbose_name, verbose_name_plural = "audit entry", "audit log entries"
        ordering = ["-id"]

    def __str__(self) -> str:
        return " ".join(filter(None, [self.actor, self.action, self.kind, self.subject]))
