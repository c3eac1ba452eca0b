"""A Version made ready to run, and the running of one turn."""

import pkgutil
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol, cast, runtime_checkable

import msgspec

from builder import limits
from builder.errors import PlatformError
from builder.spec.agent import AgentSpec
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.interview import InterviewStep
from builder.spec.llm import LlmStep
from builder.spec.output import OutputStep
from builder.spec.parser import ParserStep
from builder.spec.properties import PropertiesStep
from builder.spec.step import CATCH_INPUT, END, PAUSE, START, STOP, BaseStep
from runtime.engine import pauses
from runtime.engine.records import HIDDEN
from runtime.engine.state import LAST_SECRET
from runtime.engine.steps.parser import parse_plainly
from runtime.engine.steps.properties import Properties
from runtime.engine.turn import Effect, Turn

Step = Callable[[Turn], Awaitable[None]]


@runtime_checkable
class Acting(Protocol):
    """A step that can have side effects."""

    def allows(self, effect: Effect, *, public: bool) -> bool:
        """Whether it has that tool, and asks for no more approval than the call got."""


STEPS = {
    "parser": "runtime.engine.steps.parser:Parser",
    "rules": "runtime.engine.steps.rules:Rules",
    "properties": "runtime.engine.steps.properties:Properties",
    "http": "runtime.engine.steps.http:HttpCalls",
    "llm": "runtime.engine.steps.llm:Llm",
    "flow": "runtime.engine.steps.flow:Flow",
    "output": "runtime.engine.steps.output:Outputs",
    "interview": "runtime.wizard.interview:Interview",
    "create_agent": "runtime.wizard.creation:CreateAgent",
}
"""For each type of step, the class that takes its spec and is called with each turn."""


class Program:
    def __init__(self, spec: AgentSpec, version_id: int, version: int) -> None:
        self.spec, self.version_id, self.version = spec, version_id, version
        self.gone = spec.gone()
        self.steps = [self.ready(step) for step in spec.steps(BaseStep)]
        if not any(spec.steps(ParserStep)):
            self.steps.insert(0, parse_plainly)

        # What a turn needs from the database, so that it all comes in one trip.
        roles = [role for task in spec.steps(LlmStep) for role in task.roles]
        scopes = {each.scope for step in spec.steps(PropertiesStep) for each in step.set}
        calls = [call for step in spec.steps(HttpStep) for call in step.calls]
        scopes |= {each.scope for call in calls for each in (*call.before, *call.after)}
        asks = {each.ask.kind for step in spec.steps(OutputStep) for each in step.outputs if each.ask}
        source = "".join(step.model_dump_json() for step in spec.steps(BaseStep))
        self.connections = sorted({model.connection for model in spec.models()})
        self.history = max(
            (limits.HISTORY_EXCHANGES if role.history < 0 else role.history for role in roles), default=0
        )
        self.summarizes = any(role.summarize_history for role in roles)
        uses_properties = bool(re.search(r"longTerm|long_term|properties[.\[]", source))
        self.remembers = uses_properties or any(spec.steps(FlowStep))
        self.reads_last_input = "memory.last.input" in source
        self.reads_past = "memory.past" in source
        parses_secrets = bool(re.search(r",\s*secret\s*\)", source))
        self.has_secrets = parses_secrets or "secret" in scopes | asks or any(spec.steps(InterviewStep))

    def ready(self, step: Any) -> Step:
        """A version that cannot run is still needed, to show its turns and to fail in words that fit the reader."""
        if self.gone and isinstance(step, LlmStep | FlowStep):
            return self.refuse
        return cast(Step, pkgutil.resolve_name(STEPS[step.type])(step))

    async def refuse(self, turn: Turn) -> None:
        cause = f'No plugin defines "{self.gone[0]}". Restart the server with its module in AGENTPLATFORM_PLUGINS.'
        raise PlatformError(cause, code="plugin_missing")

    async def run(self, turn: Turn) -> None:
        """Run every step. If one raises, `turn.state` is half changed and must not be kept."""
        take_message(turn)
        if turn.state.seen_by_version != self.version_id:
            turn.state.seen, turn.state.seen_by_version = {}, self.version_id
        if self.reads_past:
            turn.past = await turn.host.past(turn)
        try:
            await self.run_steps(turn)
        except BaseException:
            for unfinished in self.steps[turn.step_number :]:
                if isinstance(unfinished, Properties):
                    unfinished.take_secrets(turn)
            raise
        turn.state.pinned = self.version_id if turn.in_course else 0
        turn.state.secrets.pop(LAST_SECRET, None)
        if self.reads_last_input and turn.memory.input == HIDDEN:
            turn.state.secrets[LAST_SECRET] = turn.host.seal(turn.text.strip())
        carry_over(turn)

    async def run_steps(self, turn: Turn) -> None:
        has_paused = False
        for turn.step_number, step in enumerate(self.steps):
            earlier = turn.memory.actions
            await step(turn)
            if PAUSE in turn.memory.actions and not has_paused:
                has_paused = True
                if not await pauses.is_approved(turn):
                    turn.memory.actions = earlier  # Or the next turn's rules would take them as done.
                    break
            if STOP in turn.memory.actions:
                break
        for work in turn.left_for_last:
            await work()

    def allows(self, effect: Effect) -> bool:
        """For a turn that began on another version: whether this one would make the call too."""
        public = self.spec.access == "public"
        steps: Sequence[object] = self.steps
        return any(step.allows(effect, public=public) for step in steps if isinstance(step, Acting))


def take_message(turn: Turn) -> None:
    state = turn.state
    if turn.record.number == 0:
        turn.trigger(START)
        return
    is_secret = state.is_secret(turn.text)
    turn.chosen = state.chosen(turn.text)
    turn.memory.input = HIDDEN if is_secret else turn.chosen.value if turn.chosen else turn.text
    if state.expects:
        turn.set_property(state.expects, turn.memory.input.strip(), "secret" if is_secret else "conversation")
    turn.offered, state.offers, state.ask, state.expects = state.offers, [], None, ""


def carry_over(turn: Turn) -> None:
    state, actions = turn.state, turn.memory.actions
    if len(msgspec.json.encode([state.properties, turn.remembered])) > limits.PROPERTIES_BYTES:
        raise PlatformError(f"The properties would take more than {limits.PROPERTIES_BYTES:,} bytes.", code="too_large")
    for action in actions:
        state.action_counts[action] = state.action_counts.get(action, 0) + 1
    if CATCH_INPUT in actions and not state.expects:
        state.expects = "user_input"
    turn.memory.output = turn.record.text
    state.last = turn.memory
    turn.record.ends_conversation = END in actions or STOP in actions
    if turn.record.ends_conversation:
        state.offers, state.ask, state.secrets = [], None, {}
