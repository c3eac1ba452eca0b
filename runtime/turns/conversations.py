"""Starting, stopping and ending a conversation. Call these in a transaction."""

import secrets
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.db import transaction

from builder import audit
from builder.caller import Caller
from builder.errors import Forbidden, NotFound, PlatformError
from builder.models import Environment
from builder.spec.short_form import shorten
from runtime import notices
from runtime.engine.program import Program
from runtime.engine.state import State, decode_state
from runtime.models import Conversation, Turn
from runtime.turns import admission, approvals, permissions, store
from runtime.turns.admission import Admitted
from runtime.turns.programs import program_of
from runtime.turns.tickets import ConversationRow, Incoming, Ticket


def start(
    caller: Caller, slug: str, environment: str, user: str | None, context: dict[str, Any], *, intent: str | None = None
) -> Admitted:
    """A new conversation, and its opening turn."""
    admission.check_context(context)
    agent_id, program = permissions.live_agent(caller, slug, environment)
    begun = create(caller, agent_id, environment, user, intent=intent, state=store.as_json(State(context=context)))
    row = permissions.check_takes_part(caller, store.lock(begun))
    return admission.enter(caller, row, program_of(row.live_version_id or program.version_id), Incoming())


def start_with_message(
    caller: Caller, slug: str, user: str | None, message_for: Callable[[Program], Incoming]
) -> Admitted:
    """In production, for channels that have no place for an opening turn. A refusal leaves no conversation behind."""
    agent_id, program = permissions.live_agent(caller, slug, Environment.PRODUCTION)
    message = message_for(program)
    opening: list[Ticket] = []
    with transaction.atomic():
        if is_plain(program):
            counts = {"turns_taken": 1, "turns_finished": 1}
            conversation = create(caller, agent_id, Environment.PRODUCTION, user, **counts)
        else:
            opened, opening = start(caller, slug, Environment.PRODUCTION, user, {})
            conversation = opened.conversation_id
        reference, tickets = admission.admit(caller, conversation, message)
    return reference, opening + tickets


@lru_cache(maxsize=10_000)
def is_plain(program: Program) -> bool:
    """Whether a model answers every message. Its opening turn would only say the intro, and cost as much as any."""
    short = shorten(program.spec)
    return bool(short and not short.flow)


def create(caller: Caller, agent_id: int, environment: str, user: str | None, **fields: Any) -> str:
    """The id of a new conversation."""
    if user is not None and caller.kind != "key":
        raise Forbidden("Only an API key may name a user.")
    if user and (len(user) > 200 or not user.isprintable()):
        raise PlatformError("user: must be at most 200 printable characters")
    new_id = f"{time.time_ns() // 1000:013x}{secrets.token_hex(10)[1:]}"
    place = {"workspace_id": caller.workspace_id, "agent_id": agent_id, "environment": environment}
    who = {"channel": caller.kind, "user": user or permissions.own_name(caller)}
    store.create_conversation({"id": new_id, **place, **who, **fields})
    return new_id


def stop(caller: Caller, conversation_id: str) -> list[Ticket]:
    """For its user. Returns the turns to wake."""
    return stop_turns(caller, permissions.check_takes_part(caller, store.lock(conversation_id)))


def stop_turns(caller: Caller, row: ConversationRow) -> list[Ticket]:
    """Mark the unfinished turns, for whichever process runs them."""
    Turn.objects.filter(conversation_id=row.id, number__gte=row.turns_finished).update(stop_requested=True)
    return approvals.withdraw(caller, row.id)


def end(caller: Caller, conversation_id: str) -> list[Ticket]:
    """For its user, and for staff. Ending it again changes nothing. Returns the turns to wake."""
    row = store.lock(conversation_id)
    if not row or not permissions.takes_part(caller, row):
        if not permissions.readable(caller).filter(pk=conversation_id).exists():
            raise NotFound("There is no such conversation.")
        caller.require("operator")
        audit.record(caller, "ended", f"Conversation {conversation_id}")
    return close(caller, conversation_id)


def close(caller: Caller, conversation_id: str) -> list[Ticket]:
    """Its unfinished turns are stopped, and nothing that waits for approval will run."""
    if not (row := store.lock(conversation_id)) or row.status == Conversation.Status.ENDED:
        return []
    wrap_up(row.id, row.state)
    return stop_turns(caller, row)


def wrap_up(conversation_id: str, stored_state: str) -> None:
    """However it ended. The notice is sent once, even if a turn that was still running comes here again."""
    state = decode_state(stored_state)
    state.offers, state.ask, state.secrets = [], None, {}
    Conversation.objects.filter(pk=conversation_id).update(status=Conversation.Status.ENDED, state=store.as_json(state))
    notices.conversation_ended(conversation_id)
