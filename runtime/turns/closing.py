"""Ending a conversation. Call these in a transaction."""

from builder import audit
from builder.caller import Caller
from builder.errors import NotFound
from runtime import notices
from runtime.engine.state import decode_state
from runtime.models import Conversation, Turn
from runtime.turns import approvals, permissions, store
from runtime.turns.tickets import Ticket


def end(caller: Caller, conversation_id: str) -> list[Ticket]:
    """For its user, and for staff. Ending it again changes nothing. Returns the turns to wake."""
    row = store.conversation(conversation_id)
    if not row or not permissions.takes_part(caller, row):
        if not permissions.readable(caller).filter(pk=conversation_id).exists():
            raise NotFound("There is no such conversation.")
        caller.require("operator")
        audit.record(caller, "ended", f"Conversation {conversation_id}")
    return close(caller, conversation_id)


def close(caller: Caller, conversation_id: str) -> list[Ticket]:
    """Its unfinished turns are stopped, and nothing that waits for approval will run."""
    if not (row := store.conversation(conversation_id)) or row.status == Conversation.Status.ENDED:
        return []
    Turn.objects.filter(conversation_id=row.id, number__gte=row.turns_finished).update(stop_requested=True)
    wrap_up(row.id, row.state)
    return approvals.withdraw(caller, row.id)


def wrap_up(conversation_id: str, stored_state: str) -> None:
    """However it ended. The notice is sent once, even if a turn that was still running comes here again."""
    state = decode_state(stored_state)
    state.offers, state.ask, state.secrets = [], None, {}
    Conversation.objects.filter(pk=conversation_id).update(status=Conversation.Status.ENDED, state=store.as_json(state))
    notices.conversation_ended(conversation_id)
