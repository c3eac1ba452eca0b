"""What is kept of a turn when it ends."""

from typing import Any

import msgspec

from runtime.engine import traces
from runtime.engine.records import QuickReply
from runtime.engine.state import decode_state
from runtime.engine.turn import Turn
from runtime.models import Remembered
from runtime.providers.base import Message
from runtime.turns import approvals, conversations, effects, store, usage
from runtime.turns.staff import wishes
from runtime.turns.tickets import ConversationRow, Inputs, Outcome, Ticket


def outcome_of(turn: Turn, inputs: Inputs) -> Outcome:
    """A turn that did not complete changes nothing, so the same question stands; but what it did stays known."""
    record, state, answers = turn.record, turn.state, turn.answers
    if not (completed := record.status == "completed"):
        turn.transcript.cut_short()
        state = decode_state(inputs.conversation.state)
        if turn.acted:
            state.notes, answers = turn.state.notes, [*answers, Message("assistant", "(I was interrupted here.)")]
        else:
            answers = [Message("assistant", record.text)] if record.status == "cancelled" and record.text else []
    record.actions, record.ask = turn.memory.actions, state.ask
    record.quick_replies = [QuickReply(offer.label, offer.value) for offer in state.offers]
    # The opening turn is left out too: many models refuse a history that does not begin with the user.
    exchange = [Message("user", turn.memory.input), *merged(answers)] if answers and record.number else None
    return Outcome(
        wishes=wishes.of(turn),
        record=record,
        state=store.as_json(state),
        exchange=store.as_json(exchange) if exchange else None,
        expressions=store.as_json(turn.memory.expressions),
        trace=traces.pack(turn.trace),
        spent=turn.uncharged,
        to_remember=turn.to_remember if completed and turn.mocks is None else {},
    )


def merged(answers: list[Message]) -> list[Message]:
    """Neighbouring texts as one message, for models that want the roles to alternate."""
    messages: list[Message] = []
    for message in answers:
        if messages and messages[-1].role == message.role == "assistant":
            text = "\n\n".join(filter(None, [messages.pop().content, message.content]))
            message = msgspec.structs.replace(message, content=text)
        messages.append(message)
    return messages


def finish(ticket: Ticket, row: ConversationRow, outcome: Outcome, has_acted: bool) -> bool:
    """Runs on the database thread. Returns False, and writes nothing, if the turn is no longer ours."""
    was_resumed = ticket.epoch > 0
    if not (status := store.finish(ticket, row, outcome)):
        return False
    remember(row, outcome.to_remember)
    usage.count(row, ticket.program, outcome.spent, outcome.record)
    if was_resumed or has_acted:
        approvals.close(ticket)
        effects.close(ticket)
    if outcome.record.ends_conversation or status == "ended":  # Somebody may have ended it while the turn ran.
        conversations.wrap_up(row.id, outcome.state)
    wishes.grant(outcome.wishes, outcome.record, ticket.program.spec)
    return True


def remember(row: ConversationRow, properties: dict[str, Any]) -> None:
    for name, value in properties.items():
        if value is None:
            Remembered.objects.filter(**row.whose, name=name).delete()
        else:
            Remembered.objects.update_or_create(**row.whose, name=name, defaults={"value": value})
