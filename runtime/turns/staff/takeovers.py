"""A person takes a conversation over, answers, and hands it back. It is only rows. Call these in a transaction.

Each locks the conversation first, so staff, the user and the clock never pass each other.
"""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from builder import audit, limits
from builder.caller import Caller
from builder.errors import Conflict, NotFound
from builder.models import TRIAL
from runtime.engine.records import TurnRecord
from runtime.models import Approval, Conversation, Takeover, Turn
from runtime.turns import admission, approvals, leases, permissions, store
from runtime.turns.staff import follow_ups, transcript
from runtime.turns.tickets import ConversationRow, Incoming

Status = Takeover.Status
NOBODY_ANSWERED = "The user was waiting for a person, and nobody answered."


def after(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)


def locked(caller: Caller, conversation_id: str) -> ConversationRow:
    caller.require("operator")
    is_there = permissions.readable(caller).filter(pk=conversation_id, agent__shipped=False).exclude(environment=TRIAL)
    if not is_there.exists() or not (row := store.lock(conversation_id)):
        raise NotFound("There is no such conversation.")
    return row


def take(caller: Caller, conversation_id: str, name: str = "") -> None:
    """The agent stops, and what waits for approval is withdrawn. Taking over again changes nothing."""
    row = locked(caller, conversation_id)
    if row.status == Conversation.Status.ENDED:
        raise admission.ended()
    if row.takeover == Status.ACTIVE:
        return
    if not row.takeover:
        Takeover.objects.create(
            workspace_id=row.workspace_id, conversation_id=row.id, turn_number=row.turns_finished, expires_at=after(0)
        )
        leases.unfinished().filter(conversation_id=row.id).update(stop_requested=True)
        approvals.settle(approvals.pending(row.id), Approval.Status.WITHDRAWN, caller.name)
        approvals.wake(row.id)
    ours = Takeover.open().filter(conversation_id=row.id)
    ours.update(status=Status.ACTIVE, taken_by=caller.name, expires_at=after(limits.STAFF_SILENCE_SECONDS))
    transcript.append(row, Status.ACTIVE.value, staff=shown_name(row, name))
    audit.record(caller, "took over", f"Conversation {row.id}")


def write(caller: Caller, conversation_id: str, message: Incoming, name: str = "") -> TurnRecord:
    """It takes the conversation over if that has not been done."""
    admission.check_message(message)
    row = locked(caller, conversation_id)
    key = admission.hashed(f"staff:{message.idempotency_key}") if message.idempotency_key else None
    if key and (earlier := Turn.objects.filter(conversation_id=row.id, idempotency_key=key).only("data").first()):
        if earlier.record.text != message.text:
            raise admission.key_reused()
        return earlier.record
    take(caller, conversation_id, name)
    Takeover.open().filter(conversation_id=row.id).update(expires_at=after(limits.STAFF_SILENCE_SECONDS))
    row = locked(caller, conversation_id)
    return transcript.append(row, Status.ACTIVE.value, message.text, shown_name(row, name), idempotency_key=key)


def hand_back(caller: Caller, conversation_id: str) -> None:
    row = locked(caller, conversation_id)
    if not (takeover := Takeover.open().filter(conversation_id=row.id).first()):
        raise Conflict("The agent already has this conversation.", code="already_decided")
    takeover.taken_by = takeover.taken_by or caller.name
    end(row, takeover, Status.ENDED)
    audit.record(caller, "handed back", f"Conversation {row.id}")


def shown_name(row: ConversationRow, name: str) -> str:
    return " ".join(name.split()) or transcript.spec_of(row).widget.word("staff")


def end(row: ConversationRow, takeover: Takeover, status: Status) -> None:
    takeover.status, takeover.expires_at, takeover.ended_at = status, None, timezone.now()
    takeover.save()
    if row.status == Conversation.Status.ENDED:
        Conversation.objects.filter(pk=row.id).update(takeover="")
        return
    text = transcript.spec_of(row).widget.word("nobody_available") if status == Status.UNANSWERED else ""
    exchange = store.as_json(transcript.recap(row, takeover.turn_number, status, text))
    transcript.append(row, status.value, text, exchange=exchange)


def expire() -> None:
    """End those that nobody attends to, and those whose conversation has ended. No waiting user is dropped."""
    due = Takeover.open().filter(Q(expires_at__lte=timezone.now()) | Q(conversation__status=Conversation.Status.ENDED))
    for key, conversation_id in due.values_list("pk", "conversation_id")[: leases.CLAIMS_AT_ONCE]:
        if (row := store.lock(conversation_id)) and (takeover := due.filter(pk=key).first()):
            status = Status.UNANSWERED if is_owed_an_answer(row, takeover) else Status.ENDED
            if status == Status.UNANSWERED:
                follow_ups.file(row, takeover.turn_number, f"{NOBODY_ANSWERED} {takeover.reason}")
            end(row, takeover, status)


def is_owed_an_answer(row: ConversationRow, takeover: Takeover) -> bool:
    if takeover.status == Status.WAITING or row.status == Conversation.Status.ENDED:
        return takeover.status == Status.WAITING
    since = Turn.objects.filter(conversation_id=row.id, number__gte=takeover.turn_number).only("data")
    said = (turn.record for turn in since.order_by("-number")[:2])
    return not next((record.staff for record in said if record.input or record.text), True)
