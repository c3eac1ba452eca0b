"""A running turn belongs to the process that holds its lease. These run on the database thread."""

import time

import msgspec
from cryptography.fernet import InvalidToken
from django.db.models import F, QuerySet

from builder import crypto
from builder.errors import PlatformError
from builder.spec.agent import AgentSpec
from runtime.engine.program import Program
from runtime.models import Turn
from runtime.turns import store
from runtime.turns.programs import program_of
from runtime.turns.tickets import ConversationRow, Incoming, Pending, Ticket

LEASE_SECONDS = 15
RENEW_WITHIN_SECONDS = 10
CLAIMS_AT_ONCE = 200
MOST_CRASHES = 25
"""In a row, with no side effect or pause in between. The turn itself may be what kills the process."""
FREE = 0.0
"""The lease of a turn that was handed over in good order."""
PARKED = 1e18
"""The lease of a turn that is in line behind an approval, which may take days."""


class Lost(PlatformError):
    """The turn now belongs to another process, or was deleted."""

    def __init__(self) -> None:
        super().__init__("Another process has taken over this turn.")


def unfinished() -> QuerySet[Turn]:
    return Turn.objects.filter(lease_until__isnull=False).order_by()


def held(ticket: Ticket) -> QuerySet[Turn]:
    """The ticket's turn, if it is still ours."""
    return unfinished().filter(conversation_id=ticket.conversation_id, number=ticket.number, epoch=ticket.epoch)


def extend(ticket: Ticket, until: float, journal: str | None) -> bool:
    """Set the lease's end, and store the journal if one is given. Returns False if the turn is no longer ours."""
    return bool(held(ticket).update(lease_until=until, **({} if journal is None else {"journal": journal})))


def hold(ticket: Ticket, journal: str) -> ConversationRow:
    """Lock the conversation and store the journal. Raises `Lost`."""
    row = store.lock(ticket.conversation_id)
    if not row or not extend(ticket, time.time() + LEASE_SECONDS, journal):
        raise Lost
    return row


def claim_lapsed(conversation_id: str = "") -> list[Ticket]:
    """Take over the turns that nobody runs. The new epoch shuts out a process that was only frozen."""
    now, tickets = time.time(), []
    lapsed = unfinished().filter(
        lease_until__lt=now, **({"conversation_id": conversation_id} if conversation_id else {})
    )
    for turn in lapsed.select_for_update(skip_locked=True, no_key=True)[:CLAIMS_AT_ONCE]:
        crashes, until = turn.crashes + (turn.lease_until != FREE), now + LEASE_SECONDS
        if lapsed.filter(pk=turn.pk, epoch=turn.epoch).update(epoch=F("epoch") + 1, lease_until=until, crashes=crashes):
            tickets.append(ticket_for(turn, until, crashes))
    return tickets


def ticket_for(turn: Turn, until: float, crashes: int) -> Ticket:
    """A turn that cannot be run gets a ticket to fail with, so that it holds up neither its conversation nor others."""
    pending, fault = msgspec.json.decode(turn.request, type=Pending), ""
    try:
        program, message = program_of(turn.version_id), pending.message
        if pending.sealed:
            message = msgspec.json.decode(crypto.unseal(message.text), type=Incoming)
    except (PlatformError, InvalidToken) as error:
        program = Program(AgentSpec.parse({"name": turn.record.agent}), turn.version_id, turn.record.version)
        message = Incoming(turn.record.input)
        fault = f"This turn cannot go on: {str(error) or 'the secret key has changed.'}"
    if crashes > MOST_CRASHES:
        fault = "The server was interrupted again and again during this turn."
    return Ticket(
        turn.conversation_id, turn.number, program, pending.caller, message, until, turn.epoch + 1, turn.journal,
        earlier_ms=turn.record.duration_ms, stop_requested=turn.stop_requested, fault=fault, stamp=pending.stamp,
    )  # fmt: skip


def to_stop() -> list[tuple[str, int]]:
    return list(unfinished().filter(stop_requested=True).values_list("conversation_id", "number"))
