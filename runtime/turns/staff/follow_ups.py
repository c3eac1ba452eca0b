"""Filing and closing follow-ups. Call these in a transaction."""

from django.utils import timezone

from builder import audit, limits
from builder.caller import Caller
from builder.errors import Conflict, NotFound, PlatformError
from runtime import notices
from runtime.models import FollowUp, Turn
from runtime.turns.tickets import ConversationRow

TURNS_IN_NOTICE = 30


def cut(text: str) -> str:
    text = text.replace("\0", "").strip()
    return text if len(text) <= limits.NOTE_CHARACTERS else f"{text[: limits.NOTE_CHARACTERS]}…"


def file(row: ConversationRow, number: int, summary: str, contact: str = "", name: str = "") -> None:
    """What is new is added to the conversation's open follow-up, if it has one. The conversation must be locked."""
    place = {"workspace_id": row.workspace_id, "conversation_id": row.id, "status": FollowUp.Status.OPEN}
    follow_up, is_new = FollowUp.objects.get_or_create(**place, defaults={"turn_number": number})
    has_new_contact = cut(contact) not in ("", follow_up.contact)
    follow_up.contact, follow_up.name = cut(contact) or follow_up.contact, cut(name) or follow_up.name
    if cut(summary) not in follow_up.summary:
        follow_up.summary = cut(f"{cut(summary)}\n{follow_up.summary}")
    follow_up.save()
    if is_new or has_new_contact:
        announce(follow_up)


def announce(follow_up: FollowUp) -> None:
    facts = {"name": follow_up.name, "contact": follow_up.contact, "summary": follow_up.summary}
    said = transcript(follow_up.conversation_id)
    lines = [f"{label.capitalize()}: {value}" for label, value in facts.items() if value]
    lines += ["", *(f"{each['from']}: {each['text']}" for each in said)]
    data = {"follow_up": follow_up.pk, **facts, "transcript": said}
    notices.notify_about(follow_up.conversation_id, notices.Event.FOLLOW_UP, "a follow-up", "\n".join(lines), **data)


def transcript(conversation_id: str) -> list[dict[str, str]]:
    """The end of the conversation."""
    turns = Turn.objects.filter(conversation_id=conversation_id).only("data").order_by("-number")[:TURNS_IN_NOTICE]
    return [
        {"from": speaker, "text": cut(text)}
        for record in reversed([turn.record for turn in turns])
        for speaker, text in (("User", record.input), (record.staff or record.agent, record.text))
        if text
    ]


def close(caller: Caller, follow_up_id: int, note: str = "") -> None:
    caller.require("operator")
    if len(note) > limits.NOTE_CHARACTERS or "\0" in note:
        raise PlatformError(f"note: must be text of at most {limits.NOTE_CHARACTERS:,} characters")
    if not (follow_up := FollowUp.objects.within(caller.workspace_id).filter(pk=follow_up_id).first()):
        raise NotFound("There is no such follow-up.")
    done = {"status": FollowUp.Status.DONE, "note": note.strip(), "closed_by": caller.name, "closed_at": timezone.now()}
    if not FollowUp.waiting(caller.workspace_id).filter(pk=follow_up_id).update(**done):
        raise Conflict("This follow-up is already done.", code="already_decided")
    audit.record(caller, "closed", follow_up)
