"""What staff add to a conversation. Each addition is a finished turn, so every reader gets it in its place."""

from itertools import groupby
from typing import Any

from django.utils import timezone

from builder import limits
from builder.spec.agent import AgentSpec
from runtime.engine.records import QuickReply, Text, TurnRecord
from runtime.engine.state import decode_state
from runtime.models import Conversation, Turn
from runtime.providers.base import Message
from runtime.turns import store
from runtime.turns.programs import program_of
from runtime.turns.tickets import ConversationRow

RECAP_TURNS = 200
JOINS = "(A member of staff takes the conversation over.)"
CUT = "(A member of staff took the conversation over. So much was said that its beginning is left out here.)"
LEFT = {
    "ended": "(Staff have handed the conversation back to me. I do not call them again unless there is a new reason.)",
    "unanswered": "(No member of staff was available, so it has been passed on to them, and I answer again.)",
}


def version_of(row: ConversationRow) -> int:
    """Staff can go on answering for an agent that is no longer deployed."""
    return row.live_version_id or Turn.objects.filter(conversation_id=row.id).latest("number").version_id


def spec_of(row: ConversationRow) -> AgentSpec:
    return program_of(version_of(row)).spec


def append(row: ConversationRow, status: Any, text: str = "", staff: str | None = None, **columns: Any) -> TurnRecord:
    """`status` is the takeover's from here on. The conversation must be locked."""
    program, now, is_over = program_of(version_of(row)), timezone.now(), status in LEFT
    record = TurnRecord(row.id, row.turns_taken, program.version, program.spec.name, "", "completed", text)
    record.takeover, record.staff = status, staff
    record.messages = [Text(text, sender=staff or record.agent)] if text else []
    state = decode_state(row.state)
    record.ask = state.ask  # The agent's last question stands until the user writes, and its answer may be a secret.
    record.quick_replies = [QuickReply(offer.label, offer.value) for offer in state.offers if is_over]
    place = {"conversation_id": row.id, "number": record.number, "version_id": program.version_id}
    times = {"created_at": now, "finished_at": now}
    Turn.objects.create(**place, **times, status=record.status, data=store.as_json(record), **columns)
    changed = {"turns_taken": record.number + 1, "takeover": "" if is_over else status, "updated_at": now}
    Conversation.objects.filter(pk=row.id).update(**changed)
    store.pass_finished(row.id)
    return record


def recap(row: ConversationRow, first: int, status: str, last_word: str) -> list[Message]:
    """All that was said from turn `first` on, as one exchange, which therefore the history keeps or drops whole."""
    unseen = Turn.objects.filter(conversation_id=row.id, number__gte=first, exchange=None).only("data")
    said, room = [Message("assistant", f"{last_word}\n\n{LEFT[status]}".strip())], limits.RECAP_CHARACTERS
    latest = list(unseen.order_by("-number")[: RECAP_TURNS + 1])
    for turn in latest[:RECAP_TURNS]:
        record = turn.record
        if (text := (record.text if record.staff else record.input)[:room]) and record.staff:
            said.append(Message("assistant", f"({record.staff}, a member of staff, wrote:) {text}"))
        elif text:
            said.append(Message("user", text))
        room -= len(text)
    if not room or len(latest) > RECAP_TURNS:
        said.append(Message("user", CUT))
    elif said[-1].role != "user":
        said.append(Message("user", JOINS))
    runs = groupby(reversed(said), lambda message: message.role)
    return [Message(role, "\n\n".join(each.content for each in run)) for role, run in runs]
