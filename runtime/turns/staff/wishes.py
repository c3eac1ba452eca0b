"""What a turn asks of staff. It is stored in the turn's last transaction."""

from datetime import timedelta

from django.utils import timezone

from builder.spec.agent import Profile
from builder.spec.staff import FILE_FOLLOW_UP, REQUEST_HUMAN, TAKEOVER
from runtime import notices
from runtime.engine.records import TurnRecord
from runtime.engine.turn import Turn, Wish
from runtime.models import Conversation, Takeover
from runtime.turns import store
from runtime.turns.staff import follow_ups


def of(turn: Turn) -> list[Wish]:
    """They hold even if the turn failed afterwards, when a person is needed all the more. Trials reach nobody."""
    if turn.mocks is not None:
        return []
    wishes = [*turn.wishes, Wish(REQUEST_HUMAN, {})] if TAKEOVER in turn.memory.actions else turn.wishes
    if not turn.record.ends_conversation and any(wish.tool == REQUEST_HUMAN for wish in wishes):
        turn.record.takeover = "waiting"
    return wishes


def grant(wishes: list[Wish], record: TurnRecord, agent: Profile) -> None:
    for tool, arguments in wishes:
        row, given = store.lock(record.conversation), {key: str(value) for key, value in arguments.items()}
        assert row
        reason = follow_ups.cut(given.get("reason") or record.input)
        if tool == FILE_FOLLOW_UP:
            follow_ups.file(row, record.number, given["summary"], given["contact"], given.get("name", ""))
        elif row.status == Conversation.Status.ENDED:
            follow_ups.file(row, record.number, reason)
        elif not row.takeover:
            place = {"workspace_id": row.workspace_id, "conversation_id": row.id, "turn_number": record.number}
            until = timezone.now() + timedelta(seconds=agent.takeover_wait_s)
            takeover = Takeover.objects.create(**place, reason=reason, expires_at=until)
            Conversation.objects.filter(pk=row.id).update(takeover=takeover.status)
            data = {"path": f"/admin/inbox/live/{row.id}/", "takeover": takeover.pk, "reason": reason}
            notices.notify_about(row.id, notices.Event.TAKEOVER, "a user is waiting for a person", reason, **data)
