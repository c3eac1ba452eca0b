"""A flow's `on_running` as a side effect: it runs at most once, whatever crashes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from runtime.engine.records import ToolUse
from runtime.engine.turn import Effect, Turn, Withdrawn
from runtime.flows.agent import StandardAgent, checked
from runtime.flows.messages import AgentResult, AgentStatus, Message
from runtime.flows.threads import call
from runtime.tools.context import ToolContext
from runtime.tools.failures import OutcomeUnknown, ToolException
from runtime.tools.loops import on_server_loop
from runtime.tools.running import Result, as_text, attempt, cause_in, cut

NOT_RUN = "(This is a trial, so the flow did nothing.)"


class Interrupted(BaseException):
    """Carries a failure of the server through a flow's code, which must not take it for its own."""

    def __init__(self, error: Exception) -> None:
        self.error = error


@contextmanager
def interrupting() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Interrupted(error) from error


def plain(values: dict[str, Any]) -> dict[str, Any]:
    """A copy, as it will be after it was stored as JSON."""
    return msgspec.json.decode(as_text(values), type=dict[str, Any])


class Snapshot(msgspec.Struct):
    checkpoint: dict[str, Any]
    memory: dict[str, Any]
    result: AgentResult | None = None


class RunOnce:
    """Takes the place of `on_running` on the object, so that a handler that calls it directly is covered too."""

    def __init__(self, agent: StandardAgent, turn: Turn, context: ToolContext, note: str) -> None:
        self.agent, self.turn, self.note, self.key = agent, turn, note, f"{turn.step_number}.run"
        self.context = replace(context, idempotency_key=f"{context.idempotency_key}-{self.key}")
        self.on_running, self.was_called = agent.on_running, False
        self.error: Exception | None = None
        vars(agent)["on_running"] = self.run

    def resume(self) -> bool:
        """A resumed turn goes straight to `on_running`: a validator may refuse the very seat that it booked."""
        if begun := self.turn.journal.read(f"{self.key}.before", Snapshot):
            self.restore(begun)
        return begun is not None

    @on_server_loop
    async def run(self, msg: Message) -> AgentResult:
        turn, agent = self.turn, self.agent
        if self.was_called:
            raise RuntimeError("on_running runs at most once for a message.")
        self.was_called, agent.status = True, AgentStatus.RUNNING
        if (mocked := turn.mocks) is not None:
            name = type(agent).__name__
            turn.transcript.add(ToolUse(self.key, name, plain(agent.collected_fields), NOT_RUN, "done", mock=True))
            return AgentResult(AgentStatus.COMPLETED, mocked.get(name, NOT_RUN))
        self.keep("before")
        turn.state.notes.pop(self.note, None)  # If the turn is stopped from here on, no second yes may run it again.
        effect = Effect(self.key, type(agent).__name__, plain(agent.collected_fields))
        perform = partial(attempt, effect.tool, partial(self.work, msg), self.context, agent.timeout_ms, reads=False)
        with interrupting():
            outcome = await turn.act(effect, perform)
            if outcome.status == "rejected":
                raise Withdrawn
        ended = turn.journal.read(f"{self.key}.after", Snapshot)
        if not ended or not ended.result:
            kind = OutcomeUnknown if outcome.status == "unknown" else ToolException
            raise self.error or kind(cause_in(outcome.text))
        self.restore(ended)
        return ended.result

    async def work(self, msg: Message) -> Result:
        try:
            result = checked(await call(self.on_running, msg))
        except Interrupted as interruption:  # It asked the model itself, perhaps after it had acted.
            raise OutcomeUnknown(str(interruption.error)) from None
        except Exception as error:
            self.error = error
            raise
        told = self.context.redacted(result.raw_message)
        self.keep("after", replace(result, raw_message=told, data=plain(result.data), outputs=plain(result.outputs)))
        return Result(cut(told), "failed" if result.status == AgentStatus.ERROR else "done")

    def keep(self, moment: str, result: AgentResult | None = None) -> None:
        snapshot = Snapshot(plain(self.agent.checkpoint()), plain(self.agent.memory.data), result)
        self.turn.journal.write(f"{self.key}.{moment}", snapshot)

    def restore(self, snapshot: Snapshot) -> None:
        self.agent.restore(snapshot.checkpoint)
        self.agent.memory.data = snapshot.memory
