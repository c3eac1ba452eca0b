"""The managed API: one open conversation for each intent and user. These run on the database thread."""

from django.db import transaction
from msgspec.structs import replace

from builder.caller import Caller
from builder.errors import NotFound
from builder.models import Environment
from runtime.models import Conversation, Intent
from runtime.turns import admission, conversations, permissions, sql, store
from runtime.turns.tickets import Incoming


def admit(caller: Caller, intent: str, user: str, message: Incoming) -> admission.Admitted:
    """A message to the user's open conversation. One is begun if there is none, or if the intent has been moved."""
    check_key(caller)
    admission.check_message(message)
    last, agent_id, is_open, is_current = latest(caller, intent, user)
    may_use = caller.only_agent_id in (None, agent_id)
    if may_use and ((is_open and is_current) or store.repeated(last, admission.hashed(message.idempotency_key))):
        return admission.admit(caller, last, message)
    with transaction.atomic():  # A refusal must neither end a conversation nor begin one.
        slug, environment = route(caller, intent)
        permissions.live_agent(caller, slug, environment)
        woken = conversations.close(caller, last) if is_open else []
        opened, opening = conversations.start(caller, slug, environment, user, {}, intent=intent)
        reference, tickets = admission.admit(caller, opened.conversation_id, replace(message, retry=False))
    return reference, woken + opening + tickets


def latest(caller: Caller, intent: str, user: str) -> tuple[str, int, bool, bool]:
    """The ids of the user's last conversation and its agent, whether it is open, and whether the intent leads there."""
    found = sql.rows(
        """SELECT c.id, c.agent_id, c.status <> 'ended',
                  CASE WHEN i.id IS NULL THEN a.slug = c.intent AND c.environment = 'production'
                       ELSE i.agent_id = c.agent_id AND i.environment = c.environment END
           FROM runtime_conversation c
           JOIN builder_agent a ON a.id = c.agent_id
           LEFT JOIN runtime_intent i ON i.workspace_id = c.workspace_id AND i.name = c.intent
           WHERE c.workspace_id = %s AND c.intent = %s AND c."user" = %s ORDER BY c.id DESC LIMIT 1""",
        [caller.workspace_id, intent, user],
    )
    return found[0] if found else ("", 0, False, False)


def route(caller: Caller, intent: str) -> tuple[str, str]:
    """The agent's slug, and the environment."""
    named = Intent.objects.within(caller.workspace_id).filter(name=intent)
    return named.values_list("agent__slug", "environment").first() or (intent, Environment.PRODUCTION)


def conversation_of(caller: Caller, intent: str, user: str) -> Conversation:
    """The open one, or else the last."""
    check_key(caller)
    if found := permissions.readable(caller).filter(intent=intent, user=user).select_related("agent").first():
        return found
    raise NotFound(f'This user has no conversation under the intent "{intent[:200]}".')


def check_key(caller: Caller) -> None:
    if caller.kind != "key":
        raise permissions.only_keys(caller)
