"""Taking a message in: once it is committed here, it will be answered. These run on the database thread."""

import hashlib
import time
from typing import Any

import msgspec
from msgspec.structs import replace

from builder import crypto, digests, limits
from builder.caller import Caller
from builder.errors import Conflict, Invalid, PlatformError, TooLarge
from builder.spec.base import check_size
from runtime.engine.program import Program
from runtime.engine.records import HIDDEN
from runtime.engine.state import decode_state
from runtime.models import Conversation, Turn
from runtime.turns import approvals, budgets, effects, leases, permissions, preparing, store
from runtime.turns.programs import program_of
from runtime.turns.tickets import ConversationRow, Incoming, Pending, Reference, Ticket

Admitted = tuple[Reference, list[Ticket]]
"""The turn that answers the caller, and the turns that this process must now run."""


def admit(caller: Caller, conversation_id: str, message: Incoming) -> Admitted:
    check_message(message)
    row = permissions.check_takes_part(caller, store.lock(conversation_id))
    if message.idempotency_key and (repeat := store.repeated(row.id, hashed(message.idempotency_key))):
        number, digest = repeat
        if digest != digest_of(message):
            raise key_reused()
        return refer(caller, row.id, number), []
    if row.status == Conversation.Status.ENDED:
        raise ended()
    if not row.live_version_id:
        raise permissions.not_deployed(row.environment)
    if row.turns_taken - row.turns_finished > limits.WAITING_TURNS:
        cause = f"{limits.WAITING_TURNS} messages are already waiting in this conversation."
        raise PlatformError(cause, code="rate_limited", status=429)
    if message.retry:
        check_retry(row)
    program = program_of(row.live_version_id)
    if caller.kind == "visitor":
        permissions.check_visitor(caller, program)
    if program.connections and not row.takeover and (cause := budgets.refusal(row, program.spec)):
        raise budgets.Exceeded(permissions.fallback_for(caller, program) or cause)
    if (pinned := decode_state(row.state).pinned) and not program_of(pinned).gone:
        program = program_of(pinned)
    woken = approvals.make_way(caller, row.id) if row.turns_finished < row.turns_taken else []
    reference, tickets = enter(caller, row, program, message)
    return reference, woken + tickets


def check_retry(row: ConversationRow) -> None:
    """Asked the same again, a model may well pay again."""
    if row.turns_taken < 2:
        raise Conflict("There is no earlier message to retry.")
    if row.turns_finished < row.turns_taken:
        raise Conflict("The last message is still being answered.")
    if Turn.objects.only("data").get(conversation_id=row.id, number=row.turns_taken - 1).record.takeover:
        raise Conflict("Staff have been called since that message. Write a new message instead.")
    if effects.of_turn(row.id, row.turns_taken - 1).exclude(status=effects.Status.FAILED).exists():
        raise Conflict("The agent has acted on that message, and a retry could act twice. Write a new message instead.")


def decide(caller: Caller, approval_id: str, decision: str) -> Admitted:
    approval = approvals.decide(caller, approval_id, decision)
    return refer(caller, approval.conversation_id, approval.turn_number), leases.claim_lapsed(approval.conversation_id)


def enter(caller: Caller, row: ConversationRow, program: Program, message: Incoming) -> Admitted:
    ticket = Ticket(row.id, row.turns_taken, program, caller, message, lease_until=time.time() + leases.LEASE_SECONDS)
    # Whether a message is a secret can depend on a turn that is still running, so any that might be is sealed.
    sealed = bool(message.text) and (program.has_secrets or decode_state(row.state).is_secret(message.text))
    stored = replace(message, idempotency_key="")
    if sealed:
        stored = Incoming(crypto.seal(store.as_json(stored)))
    key, digest = (hashed(message.idempotency_key), digest_of(message)) if message.idempotency_key else (None, "")
    record, title = ticket.blank_record(HIDDEN if sealed else message.text), "" if sealed else message.text
    store.insert(ticket, record, title, store.as_json(Pending(caller, stored, sealed, ticket.stamp)), key, digest)
    if row.turns_finished == ticket.number:
        ticket.inputs = preparing.read_inputs(ticket, row)
    return Reference(row.id, ticket.number, permissions.fallback_for(caller, program)), [ticket]


def refer(caller: Caller, conversation_id: str, number: int) -> Reference:
    """A turn that is already there."""
    turn = permissions.readable_turn(caller, conversation_id, number)
    return Reference(conversation_id, number, permissions.fallback_for(caller, program_of(turn.version_id)))


def check_message(message: Incoming) -> None:
    if len(message.text) > limits.MESSAGE_CHARACTERS:
        raise TooLarge(f"text: a message may have at most {limits.MESSAGE_CHARACTERS:,} characters")
    if not message.text.strip():
        raise PlatformError("text: must not be empty")
    if "\0" in message.text:
        raise PlatformError("text: must not hold a NUL character")
    check_context(message.context)


def check_context(context: dict[str, Any]) -> None:
    if context:
        if len(msgspec.json.encode(context)) > limits.CONTEXT_BYTES:
            raise TooLarge(f"context: may take at most {limits.CONTEXT_BYTES:,} bytes")
        with Invalid.at("context"):
            check_size(context)


def ended() -> PlatformError:
    return PlatformError("This conversation has ended. Start a new one.", code="conversation_ended", status=410)


def key_reused() -> PlatformError:
    return PlatformError("This Idempotency-Key was used for another message.", code="key_reused", status=422)


def hashed(idempotency_key: str) -> str:
    return hashlib.sha256(idempotency_key.encode()).hexdigest()


def digest_of(message: Incoming) -> str:
    """Keyed, since the message may be a short secret."""
    content = msgspec.json.encode([message.text, message.context], order="sorted")
    return digests.of("request", content)
