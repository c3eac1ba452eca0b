"""A running turn belongs to the process that holds its lease. These run on the database thread."""

import time

import msgspec
from django.db.models import F, QuerySet

from builder import crypto
from builder.caller import Caller
from runtime.models import Turn
from runtime.turns import permissions, store
from runtime.turns.programs import program_of
from runtime.turns.tickets import Inputs, Pending, Ticket

LEASE_SECONDS = 15
RENEW_WITHIN_SECONDS = 10
CLAIMS_AT_ONCE = 200


def unfinished() -> QuerySet[Turn]:
    return Turn.objects.filter(lease_until__isnull=False).order_by()


def extend(ticket: Ticket, until: float, journal: str | None) -> bool:
    """Set the lease's end, and store the journal if one is given. Returns False if the turn is no longer ours."""
    ours = unfinished().filter(conversation_id=ticket.conversation_id, number=ticket.number, epoch=ticket.epoch)
    return bool(ours.update(lease_until=until, **({} if journal is None else {"journal": journal})))


def claim_lapsed() -> list[Ticket]:
    """Take over the turns of processes that died. The new epoch shuts out one that was only frozen."""
    now, tickets = time.time(), []
    for turn in unfinished().filter(lease_until__lt=now)[:CLAIMS_AT_ONCE]:
        lapsed = unfinished().filter(pk=turn.pk, epoch=turn.epoch, lease_until__lt=now)
        if lapsed.update(epoch=F("epoch") + 1, lease_until=now + LEASE_SECONDS):
            pending = msgspec.json.decode(turn.request, type=Pending)
            if pending.sealed:
                pending.message.text = crypto.unseal(pending.message.text)
            program = program_of(turn.version_id)
            held = (now + LEASE_SECONDS, turn.epoch + 1, turn.journal)
            tickets.append(Ticket(turn.conversation_id, turn.number, program, pending.caller, pending.message, *held))
    return tickets


def inputs_if_next(ticket: Ticket) -> Inputs | None:
    row = permissions.check_takes_part(ticket.caller, store.conversation(ticket.conversation_id))
    return store.inputs(ticket, row) if row.turns_finished == ticket.number else None


def request_stop(caller: Caller, conversation_id: str) -> list[tuple[str, int]]:
    """Mark the conversation's unfinished turns, for whichever process runs them."""
    permissions.check_takes_part(caller, store.conversation(conversation_id))
    unfinished().filter(conversation_id=conversation_id).update(stop_requested=True)
    return to_stop()


def to_stop() -> list[tuple[str, int]]:
    return list(unfinished().filter(stop_requested=True).values_list("conversation_id", "number"))
