"""Runs one admitted turn to its committed end. It belongs to no connection: a closed tab does not stop it."""

import asyncio
import logging

import msgspec

from builder import crypto, limits
from builder.errors import PlatformError
from builder.spec.expressions import Term
from runtime import models
from runtime.engine.feed import Feed
from runtime.engine.journal import Journal
from runtime.engine.records import HIDDEN, Done, Failure, QuickReply
from runtime.engine.state import Memory, decode_state
from runtime.engine.transcript import Transcript
from runtime.engine.turn import Turn
from runtime.providers.base import Message
from runtime.turns import admission, database, leases, store
from runtime.turns.resources import WorkspaceResources
from runtime.turns.tickets import Inputs, Outcome, Ticket

log = logging.getLogger(__name__)
POLL_SECONDS = 0.2
MOST_CLAIMS = 5
decode_exchange = msgspec.json.Decoder(list[Message]).decode

runs: dict[tuple[str, int], "Run"] = {}
"""The turns that this process is running, by conversation and number."""


class Run:
    """Also the engine's `Host`."""

    def __init__(self, ticket: Ticket) -> None:
        self.ticket = ticket
        self.key = (ticket.conversation_id, ticket.number)
        self.feed = Feed()
        self.journal = Journal(ticket.journal)
        self.in_engine = self.stopping = False
        self.task = asyncio.create_task(self.run())
        self.task.add_done_callback(self.leave)
        runs[self.key] = self

    def stop(self) -> None:
        """End it as cancelled, keeping what it has said."""
        if self.in_engine and not self.stopping:
            self.task.cancel()
        self.stopping = True

    def leave(self, task: asyncio.Task[None]) -> None:
        if runs.get(self.key) is self:
            del runs[self.key]
        self.feed.close()
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, PlatformError):
            log.error("Turn %s could not be stored. It will run again when its lease lapses.", self.key, exc_info=error)

    async def run(self) -> None:
        inputs = self.ticket.inputs or await self.wait_in_line()
        turn = self.turn_from(inputs)
        await self.answer(turn, inputs)
        if await database.run(store.finish, self.ticket, inputs.conversation, outcome_of(turn, inputs)):
            self.feed.events.append(Done(turn.record))
            self.feed.close()

    async def wait_in_line(self) -> Inputs:
        while True:
            if before := runs.get((self.ticket.conversation_id, self.ticket.number - 1)):
                await asyncio.wait([before.task])
            if inputs := await database.run(leases.inputs_if_next, self.ticket):
                return inputs
            await asyncio.sleep(POLL_SECONDS)

    def turn_from(self, inputs: Inputs) -> Turn:
        ticket, state = self.ticket, decode_state(inputs.conversation.state)
        record = ticket.blank_record(HIDDEN if state.is_secret(ticket.message.text) else ticket.message.text)
        return Turn(
            record=record,
            transcript=Transcript(record, self.feed),
            journal=self.journal,
            host=self,
            resources=WorkspaceResources(inputs.conversation.workspace_id),
            caller=ticket.caller,
            user=inputs.conversation.user,
            text=ticket.message.text,
            context=state.context | ticket.message.context,
            state=state,
            history=[decode_exchange(exchange) for exchange in inputs.exchanges],
            endpoints=inputs.endpoints,
            remembered=inputs.remembered,
        )

    async def answer(self, turn: Turn, inputs: Inputs) -> None:
        """Run the engine, and leave in the record how that ended."""
        record, self.in_engine = turn.record, True
        try:
            if inputs.conversation.status == models.Conversation.Status.ENDED:
                raise admission.ended()
            if self.ticket.epoch > MOST_CLAIMS:
                raise PlatformError("The server was interrupted again and again during this turn.", code="interrupted")
            if not self.stopping:
                await self.ticket.program.run(turn)
            record.status = "cancelled" if self.stopping else "completed"
        except asyncio.CancelledError:
            if not self.stopping or self.task.uncancel():
                raise
            record.status = "cancelled"
        except PlatformError as error:
            log.warning("Turn %s of conversation %s failed: %s", record.number, record.conversation, error.message)
            record.status, record.error = "failed", Failure(error.code, error.message)
        except Exception:
            log.exception("Turn %s of conversation %s crashed", record.number, record.conversation)
            cause = "The server hit an unexpected error. Its log has the details."
            record.status, record.error = "failed", Failure("internal_error", cause)
        finally:
            self.in_engine = False

    seal, unseal = staticmethod(crypto.seal), staticmethod(crypto.unseal)

    async def past(self, turn: Turn) -> list[Memory]:
        return await database.run(read_past, self.ticket.conversation_id)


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


def outcome_of(turn: Turn, inputs: Inputs) -> Outcome:
    """A turn that did not complete changes nothing: the same question and quick replies still stand."""
    record, state, answers = turn.record, turn.state, turn.answers
    if not (completed := record.status == "completed"):
        turn.transcript.cut_short()
        state = decode_state(inputs.conversation.state)
        answers = [Message("assistant", record.text)] if record.status == "cancelled" and record.text else []
    record.actions, record.ask = turn.memory.actions, state.ask
    record.quick_replies = [QuickReply(offer.label, offer.value) for offer in state.offers]
    # The opening turn is left out too: many models refuse a history that does not begin with the user.
    exchange = [Message("user", turn.memory.input), *merged(answers)] if answers and record.number else None
    return Outcome(
        record=record,
        state=store.as_json(state),
        exchange=store.as_json(exchange) if exchange else None,
        expressions=store.as_json(turn.memory.expressions),
        log=store.as_json(turn.log) if turn.log else "",
        to_remember=turn.to_remember if completed else {},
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
