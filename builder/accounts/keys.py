"""Checking an API key's settings, for the admin, the API and the command alike."""

from django.utils import timezone

from builder.accounts.grants import person_behind
from builder.caller import Caller
from builder.errors import Invalid, Problem
from builder.models import ApiKey

EDITABLE = ["name", "expires_at", "requests_per_minute"]


def prepare(caller: Caller, key: ApiKey) -> None:
    """Raises `Invalid`, and saves nothing."""
    caller.require("owner")
    stored = ApiKey.objects.filter(pk=key.pk).first() if key.pk else None
    if not stored:
        key.workspace_id, key.created_by_id = caller.workspace_id, person_behind(caller)
    elif (stored.role, stored.agent_id) != (key.role, key.agent_id):
        field = "role" if stored.role != key.role else "agent"
        raise Invalid(Problem((field,), "cannot be changed, or whoever holds the key would gain by it. Add a new key"))
    if key.agent_id and key.role != "chat":
        raise Invalid(Problem(("role",), "a key for one agent can only chat"))
    if key.expires_at and key.expires_at <= timezone.now() and not (stored and stored.expires_at == key.expires_at):
        raise Invalid(Problem(("expires_at",), "must be in the future"))
    if key.requests_per_minute == 0:
        raise Invalid(Problem(("requests_per_minute",), "must be at least 1, or empty for no limit"))
