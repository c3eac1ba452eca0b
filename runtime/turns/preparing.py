"""What a turn reads before it runs, and the engine's `Turn` that is made of it."""

import msgspec

from builder import limits
from builder.models import TRIAL
from builder.spec.expressions import Term
from runtime import models
from runtime.engine import summary
from runtime.engine.feed import Feed
from runtime.engine.journal import Journal
from runtime.engine.records import HIDDEN
from runtime.engine.state import Memory, decode_state
from runtime.engine.transcript import Transcript
from runtime.engine.turn import Host, Turn
from runtime.providers.base import Message
from runtime.turns import leases, store
from runtime.turns.resources import WorkspaceResources
from runtime.turns.tickets import ConversationRow, Inputs, Ticket

decode_exchange = msgspec.json.Decoder(list[Message]).decode


def read_inputs(ticket: Ticket, row: ConversationRow) -> Inputs:
    """Runs on the database thread, once the turn is next in line."""
    program, exchanges, remembered = ticket.program, {}, {}
    backlog = summary.backlog(decode_state(row.state), ticket.number) if program.summarizes else 0
    if (wanted := max(program.history, backlog)) and ticket.number > 1:
        exchanges = store.exchanges(row.id, ticket.number - ticket.message.retry, wanted)
    if program.remembers and row.user:
        remembered = dict(models.Remembered.objects.filter(**row.whose).values_list("name", "value"))
    endpoints = {name: found for name in program.connections if (found := store.endpoint(row.workspace_id, name))}
    return Inputs(row, exchanges, endpoints, remembered)


def inputs_if_next(ticket: Ticket) -> Inputs | None:
    """Raises `Lost`."""
    row = store.lock(ticket.conversation_id)
    if not row or not leases.held(ticket).exists():
        raise leases.Lost
    return read_inputs(ticket, row) if row.turns_finished == ticket.number else None


def turn_from(ticket: Ticket, inputs: Inputs, host: Host, feed: Feed, journal: Journal) -> Turn:
    state = decode_state(inputs.conversation.state)
    record = ticket.blank_record(HIDDEN if state.is_secret(ticket.message.text) else ticket.message.text)
    return Turn(
        record=record,
        key_prefix=ticket.key_prefix,
        transcript=Transcript(record, feed),
        journal=journal,
        host=host,
        resources=WorkspaceResources(inputs.conversation.workspace_id),
        profile=ticket.program.spec,
        caller=ticket.caller,
        user=inputs.conversation.user,
        text=ticket.message.text,
        context=state.context | ticket.message.context | ticket.caller.vouched,
        sent_context=ticket.message.context | ticket.caller.vouched,
        state=state,
        history=[*ticket.message.earlier, *map(decode_exchange, inputs.exchanges.values())],
        history_numbers=[*range(-len(ticket.message.earlier), 0), *inputs.exchanges],
        instructions=ticket.message.instructions,
        findings=inputs.conversation.findings,
        endpoints=inputs.endpoints,
        remembered=inputs.remembered,
        mocks={} if inputs.conversation.environment == TRIAL else None,
    )


def read_past(conversation_id: str) -> list[Memory]:
    turns = models.Turn.objects.filter(conversation_id=conversation_id, status="completed").only("data", "expressions")
    return [
        Memory(
            each.record.input,
            msgspec.json.decode(each.expressions, type=list[Term]),
            each.record.actions,
            each.record.text,
        )
        for each in turns.order_by("-number")[: limits.HISTORY_EXCHANGES]
    ]
