"""Who is told of what happens in a workspace, and what they were sent."""

import base64
import secrets

from django.core.exceptions import ValidationError
from django.core.mail import mailers
from django.core.validators import validate_email
from django.db import models, transaction
from django.utils import timezone
from yarl import URL

from builder import addresses, crypto, limits
from builder.caller import Caller
from builder.errors import Conflict, Invalid, PlatformError, Problem
from builder.fields import JsonText
from builder.models import PrivateOrigin
from builder.models.workspaces import Scoped
from runtime.models.actions import new_id
from runtime.models.conversations import Conversation

NO_MAIL_SERVER = "This installation cannot send email until an administrator sets EMAIL_URL."


class Event(models.TextChoices):
    APPROVAL = "approval.requested", "A tool call needs approval by staff"
    UNKNOWN_OUTCOME = "outcome.unknown", "The outcome of a tool call is unknown"
    TAKEOVER = "takeover.requested", "A user is waiting for a person"
    FOLLOW_UP = "follow_up.filed", "A follow-up was filed"
    BUDGET_LOW = "budget.low", "80% of a budget is used"
    BUDGET_SPENT = "budget.spent", "A budget is spent"
    CANARY_ROLLED_BACK = "canary.rolled_back", "A canary was rolled back"
    CONVERSATION_ENDED = "conversation.ended", "A conversation ended"


class Recipient(Scoped):
    """A mailbox or a webhook, and the events that it is told of."""

    address = models.CharField(max_length=1000, help_text="An email address, or the URL of a webhook.")
    events = models.JSONField(default=list)
    sealed_secret = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "recipients of notices"

    def __str__(self) -> str:
        """Without a webhook's path, which is often a key."""
        return f"Webhook at {URL(self.address).host_port_subcomponent}" if self.is_webhook else self.address

    @property
    def is_webhook(self) -> bool:
        return "://" in self.address

    def prepare(self, caller: Caller) -> None:
        """Check the fields. Raises `Invalid`, and saves nothing. It looks hosts up, so keep it out of transactions."""
        self.workspace_id, self.address = caller.workspace_id, addresses.with_local_scheme(self.address.strip())
        self.events = [event for event in Event.values if event in self.events]
        if not self.events:
            raise Invalid(Problem(("events",), "choose at least one"))
        others = Recipient.objects.within(self.workspace_id).exclude(pk=self.pk)
        if others.count() >= limits.RECIPIENTS:
            raise PlatformError(f"A workspace may have at most {limits.RECIPIENTS} recipients.")
        with Invalid.at("address"):
            if others.filter(address=self.address).exists():
                raise PlatformError("This address is already a recipient.")
            check_webhook(caller, self.address) if self.is_webhook else check_mailbox(self.address)

    @transaction.atomic
    def store(self, caller: Caller) -> str:
        """Save a prepared row. Returns the signing secret if one was made, which is the only time that it is shown."""
        self.save()
        if self.is_webhook:
            PrivateOrigin.note_saved(caller, self.address)
        return self.new_secret() if self.is_webhook and not self.sealed_secret else ""

    def new_secret(self) -> str:
        if not self.is_webhook:
            raise Conflict("Only a webhook has a signing secret.")
        secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        self.sealed_secret = crypto.seal(secret)
        self.save(update_fields=["sealed_secret"])
        return secret


def check_mailbox(address: str) -> None:
    try:
        validate_email(address)
    except ValidationError:
        raise PlatformError("Give one email address, or a URL that starts with https://.") from None
    if "default" not in mailers:
        raise PlatformError(NO_MAIL_SERVER)


def check_webhook(caller: Caller, address: str) -> None:
    try:
        url = URL(address)
    except ValueError as error:
        raise PlatformError(f"That is not a web address: {error}.") from error
    if url.scheme not in ("http", "https") or not url.host or any(character.isspace() for character in address):
        raise PlatformError("A webhook's URL starts with https:// or http://, and holds no spaces.")
    PrivateOrigin.check_reach(caller, address)


class Notice(Scoped):
    """One event for one recipient. This row is the truth; the worker delivers it."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="notices", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="+")
    event = models.CharField(max_length=50)
    once = models.CharField(max_length=200, null=True)  # noqa: DJ001
    subject = models.CharField(max_length=300)
    text = models.TextField(blank=True)
    data = JsonText(default=dict)

    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField("next attempt", null=True, default=timezone.now)
    error = models.TextField(blank=True, help_text="Why the last attempt failed.")

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="due_notices"),
            models.Index(fields=["recipient", "due_at"], name="notices_by_recipient"),
            models.Index(fields=["workspace"], condition=models.Q(error__gt=""), name="undelivered_notices"),
        ]
        constraints = [models.UniqueConstraint(fields=["recipient", "event", "once"], name="one_notice")]

    def __str__(self) -> str:
        return self.subject

    @classmethod
    def send_again(cls, notices: models.QuerySet[Notice]) -> int:
        """Those of them that have failed. Returns their number."""
        failed = notices.filter(status=cls.Status.FAILED)
        return failed.update(status=cls.Status.WAITING, attempts=0, due_at=timezone.now())
