"""Gives each message to a flow, and keeps its checkpoint between turns."""

import itertools
from typing import Any

from builder.flows import FLOWS
from builder.spec.flow import CANCELLED, COMPLETED, FAILED, WAITING, FlowStep
from builder.spec.role import Role
from runtime.engine.records import Ask
from runtime.engine.state import Offer
from runtime.engine.steps.flow_effect import Interrupted, RunOnce, interrupting, plain
from runtime.engine.task_model import Answer, TaskModel
from runtime.engine.turn import Effect, Turn
from runtime.flows.agent import StandardAgent
from runtime.flows.memory import Memory
from runtime.flows.messages import AgentResult, AgentStatus
from runtime.providers.base import Message, ignore
from runtime.tools.context import enter
from runtime.tools.loops import on_server_loop

NOTE = "flow "
ACTIONS = {AgentStatus.COMPLETED: COMPLETED, AgentStatus.CANCELLED: CANCELLED, AgentStatus.ERROR: FAILED}


class Flow:
    def __init__(self, spec: FlowStep) -> None:
        self.spec, self.note = spec, NOTE + spec.flow
        self.role = spec.model and Role(model=spec.model, history=0)

    async def __call__(self, turn: Turn) -> None:
        if self.note in turn.state.notes or self.starts(turn):
            await FlowTurn(self, turn).run()

    def starts(self, turn: Turn) -> bool:
        """Never while another flow waits for its answer."""
        was_waiting = turn.state.last and WAITING in turn.state.last.actions
        if WAITING in turn.memory.actions or (was_waiting and any(NOTE + name in turn.state.notes for name in FLOWS)):
            return False
        return turn.has_any(self.spec.actions) if self.spec.actions else turn.record.number > 0

    def allows(self, effect: Effect, *, public: bool) -> bool:
        return effect.tool == self.spec.flow


class FlowTurn:
    """One flow in one turn."""

    def __init__(self, flow: Flow, turn: Turn) -> None:
        self.turn, self.name, self.note = turn, flow.spec.flow, flow.note
        self.model = TaskModel(flow.role or Role(), self.name, turn)
        self.questions = itertools.count()
        self.context = turn.tool_context(self.model.ask_aside if flow.role else no_model)
        tenant_id = f"{turn.caller.workspace_id}/{turn.caller.kind}/{turn.user or turn.record.conversation}"
        self.agent: StandardAgent = FLOWS[self.name](tenant_id=tenant_id)
        self.agent._ask_model = self.ask_model if flow.role else None
        self.agent._redacted = self.context.redacted
        self.known = turn.remembered if turn.user else turn.state.properties
        self.agent.memory = Memory()
        self.agent.memory.data = plain({name: value for name, value in self.known.items() if value is not None})

    async def run(self) -> None:
        turn, agent = self.turn, self.agent
        if kept := turn.state.notes.get(self.note):
            is_repeat = turn.record.retry and kept["turn"] == turn.record.number - 1
            agent.restore(kept["before" if is_repeat else "after"])
        before = plain(agent.checkpoint())
        once = RunOnce(agent, turn, self.context, self.note)
        if once.resume():
            while answer := turn.journal.read(self.next_key(), Answer):
                self.model.count(answer, [], [], [])
        enter(self.context)
        try:
            result = await agent.reply(turn.memory.input)
        except Interrupted as interruption:
            raise interruption.error from None
        except SystemExit as error:  # It would stop the event loop, and so every chat.
            raise RuntimeError(f"The flow {self.name} called sys.exit().") from error

        turn.state.notes.pop(self.note, None)
        if not result.status.is_final:
            after = plain(agent.checkpoint())  # A retry goes back one message, but never behind a side effect.
            kept = {"turn": turn.record.number, "before": after if once.was_called else before, "after": after}
            turn.state.notes[self.note], turn.in_course = kept, True
        self.remember()
        self.tell(result)

    @on_server_loop
    async def ask_model(self, instructions: str, text: str) -> str:
        """A model that is down fails the turn, and not the flow: the question stands."""
        system, messages = [Message("system", instructions)], [Message("user", text)]
        with interrupting():
            return (await self.model.ask(self.next_key(), system, messages, [], ignore)).content

    def next_key(self) -> str:
        return f"{self.turn.step_number}.{next(self.questions)}"

    def remember(self) -> None:
        values = dict.fromkeys(self.known) | plain(self.agent.memory.data)
        for name, value in values.items():
            if value != self.known.get(name):
                self.turn.set_property(name, value, "long_term")

    def tell(self, result: AgentResult) -> None:
        turn = self.turn
        turn.say(self.context.redacted(result.raw_message))
        turn.trigger(ACTIONS.get(result.status, WAITING))
        if result.error_message:
            self.model.note(f"The flow failed: {self.context.redacted(result.error_message)}")
        if result.missing_field:
            turn.state.ask = Ask(result.missing_field)
        if result.status == AgentStatus.WAITING_FOR_APPROVAL:
            turn.state.offers += [Offer("Yes", "yes"), Offer("No", "no")]
        if result.status.is_final:
            for name in self.agent.output_fields:  # Or an earlier run's value would pass for this one's.
                turn.state.properties.pop(name, None)
            outputs: dict[str, Any] = plain(result.outputs)
            turn.record.outputs |= outputs
            turn.state.properties |= outputs


async def no_model(instructions: str, text: str) -> str:
    raise RuntimeError('This flow has no model. Give its agent a "model".')
