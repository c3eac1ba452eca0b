"""Pausing a turn for approvals, and waking it. A paused turn is only rows. Call these in a transaction.

Each locks the conversation first, so a decision, a new message and a pause never pass each other.
"""

from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone
from msgspec.structs import replace

from builder import audit
from builder.caller import Caller
from builder.errors import Conflict, Forbidden, NotFound, PlatformError
from runtime import notices
from runtime.engine import records
from runtime.engine.approvals import in_words
from runtime.engine.records import TurnRecord
from runtime.engine.turn import Requests
from runtime.models import Approval, Turn
from runtime.turns import leases, permissions, store
from runtime.turns.tickets import Ticket

Status = Approval.Status
WAITING = "waiting_for_approval"
DECISIONS = {"approve": Status.APPROVED, "reject": Status.REJECTED}


def pending(conversation_id: str) -> QuerySet[Approval]:
    return Approval.objects.filter(conversation_id=conversation_id, status=Status.PENDING)


def ask(ticket: Ticket, requests: Requests, record: TurnRecord, journal: str) -> dict[str, str] | TurnRecord:
    """The decisions that have been made, by key. If there are none, the turn is paused, and this is its record."""
    row = leases.hold(ticket, journal)
    place = {"workspace_id": row.workspace_id, "conversation_id": row.id, "turn_number": ticket.number}
    stored = {key: request(place | {"key": key}, *requests[key]) for key in requests}
    settle(pending(row.id).exclude(key__in=requests), Status.WITHDRAWN, "")  # A resumed turn went another way.

    turn = leases.held(ticket)
    has_written_on = row.turns_taken > ticket.number + 1 and not pending(row.id).filter(kind="staff").exists()
    if has_written_on or turn.filter(stop_requested=True).exists():
        settle(pending(row.id), Status.WITHDRAWN, ticket.caller.name)
    decided = Approval.objects.filter(**place, key__in=requests).exclude(status=Status.PENDING)
    if decisions := dict(decided.values_list("key", "status")):
        return decisions

    shown = [replace(requests[key][0], id=each.pk, expires_at=each.expires_at) for key, each in stored.items()]
    record = replace(record, status=WAITING, approvals=shown)
    paused = {"status": WAITING, "data": store.as_json(record), "tokens": record.usage.total}
    turn.update(**paused, lease_until=None, crashes=0, epoch=F("epoch") + 1)
    for approval in stored.values():
        announce(approval)
    leases.unfinished().filter(conversation_id=row.id).update(lease_until=leases.PARKED, epoch=F("epoch") + 1)
    return record


def announce(approval: Approval) -> None:
    if approval.kind == Approval.Kind.STAFF:
        subject, call = f"“{in_words(approval.tool)}” needs approval", {"approval": approval.pk, "tool": approval.tool}
        notices.notify_about(approval.conversation_id, notices.Event.APPROVAL, subject, once=approval.pk, **call)


def request(place: dict[str, Any], wanted: records.Approval, seconds: int) -> Approval:
    """The approval for this place in the turn. One for other arguments is set aside: it says nothing about these."""
    arguments = wanted.arguments | wanted.bound
    if earlier := Approval.objects.filter(**place).first():
        if earlier.is_call(wanted.tool, arguments):
            return earlier
        Approval.objects.filter(pk=earlier.pk).update(key=earlier.pk)
    call = {"tool": wanted.tool, "arguments": arguments, "labels": wanted.labels, "kind": wanted.kind}
    return Approval.objects.create(**place, **call, expires_at=timezone.now() + timedelta(seconds=seconds))


def decide(caller: Caller, approval_id: str, decision: str) -> Approval:
    """Record the decision and wake the turn, which any web process then takes up."""
    if decision not in DECISIONS:
        raise PlatformError("decision: must be approve or reject")
    approval = Approval.objects.filter(pk=approval_id, conversation__in=permissions.readable(caller)).first()
    if not approval or not (row := store.lock(approval.conversation_id)):
        raise NotFound("There is no such approval.")
    if approval.kind == Approval.Kind.STAFF and not caller.has("operator"):
        raise Forbidden("Only staff can decide this. It needs the operator role.")
    if approval.kind == Approval.Kind.USER and not permissions.takes_part(caller, row):
        raise Forbidden("Only the user in this conversation can decide this.")
    undecided = pending(row.id).filter(pk=approval.pk, expires_at__gt=timezone.now())
    is_first = settle(undecided, DECISIONS[decision], caller.name)
    approval.refresh_from_db()
    if not is_first:
        status = Status.EXPIRED if approval.status == Status.PENDING else approval.status
        raise Conflict(f"This approval is already {status}.", code="already_decided")
    if approval.kind == Approval.Kind.STAFF:
        audit.record(caller, approval.status, f"{approval.tool} in conversation {row.id}")
    wake(row.id)
    return approval


def make_way(caller: Caller, conversation_id: str) -> list[Ticket]:
    """For a new message. It takes the place of the user's decision, but not of staff's."""
    if pending(conversation_id).filter(kind=Approval.Kind.STAFF).exists():
        raise Conflict("This conversation is waiting for an approval by staff.", code="waiting_for_approval")
    return withdraw(caller, conversation_id)


def withdraw(caller: Caller, conversation_id: str) -> list[Ticket]:
    if not settle(pending(conversation_id), Status.WITHDRAWN, caller.name):
        return []
    wake(conversation_id)
    return leases.claim_lapsed(conversation_id)


def expire() -> None:
    due = Approval.objects.filter(status=Status.PENDING, expires_at__lte=timezone.now())
    for conversation_id in sorted(set(due.values_list("conversation_id", flat=True)[: leases.CLAIMS_AT_ONCE])):
        store.lock(conversation_id)
        if settle(due.filter(conversation_id=conversation_id), Status.EXPIRED, ""):
            wake(conversation_id)


def close(ticket: Ticket) -> None:
    """The turn has ended: nothing waits for its approvals, and the messages behind it may run."""
    settle(pending(ticket.conversation_id), Status.WITHDRAWN, "")
    parked = leases.unfinished().filter(conversation_id=ticket.conversation_id, lease_until=leases.PARKED)
    parked.update(lease_until=leases.FREE)


def settle(approvals: QuerySet[Approval], status: str, by: str) -> int:
    return approvals.update(status=status, decided_by=by, decided_at=timezone.now())


def wake(conversation_id: str) -> None:
    """A turn that is running needs no waking: it asks for its decisions before it pauses again."""
    if turn := Turn.objects.filter(conversation_id=conversation_id, status=WAITING).first():
        turn.data = store.as_json(replace(turn.record, status="running", approvals=[]))
        turn.status, turn.lease_until = "running", leases.FREE
        turn.save(update_fields=["data", "status", "lease_until"])
