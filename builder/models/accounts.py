import hashlib
import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone

from builder.models.workspaces import MemberRole, Scoped


class Grant(Scoped):
    """A secret that gives its holder a role. Only its hash is stored, so it is shown once."""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", editable=False
    )
    """Who has seen the secret. Empty for the command line."""

    class Meta:
        abstract = True

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()


class ApiKey(Grant):
    name = models.CharField(max_length=200, blank=True, help_text="What it is for, to recognise it later.")
    role = models.CharField(max_length=10, choices=[("chat", "Chat"), *MemberRole.choices], default="builder")
    agent = models.ForeignKey(
        "builder.Agent",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="If set, the key can only chat, and only with this agent.",
    )
    prefix = models.CharField("starts with", max_length=12, editable=False)
    expires_at = models.DateTimeField("expires", null=True, blank=True, help_text="Empty: never.")
    requests_per_minute = models.PositiveIntegerField(
        null=True, blank=True, help_text="Past this, the key's requests get the status 429. Empty: no limit."
    )
    last_used_at = models.DateTimeField("last used", null=True, editable=False)

    class Meta:
        verbose_name = "API key"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"

    @property
    def has_expired(self) -> bool:
        return bool(self.expires_at and self.expires_at <= timezone.now())

    def issue(self) -> str:
        """Save the row and return the key."""
        key = f"ap_{secrets.token_hex(24)}"
        self.prefix, self.digest = key[:9], self.digest_of(key)
        if self.agent_id:
            self.role = "chat"
        self.save()
        return key


class Invitation(Grant):
    """Using it deletes it."""

    name = models.CharField("for", max_length=200, blank=True, help_text="Who it is for, to recognise it later.")
    role = models.CharField(max_length=10, choices=MemberRole, default=MemberRole.VIEWER)
    expires_at = models.DateTimeField("expires", editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"for {self.name}" if self.name else f"for a new {self.role}"


class CacheEntry(models.Model):
    """The table of Django's cache, where sign-in counts its attempts for all processes. Only the cache reads it."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.cache_key
