"""One test's conversation. It lives in memory: only what its models use is stored, and no side effect is made."""

import time
from collections.abc import Awaitable, Callable

import msgspec

from builder import crypto
from builder.caller import Caller
from builder.errors import PlatformError
from builder.models import TRIAL, Workspace
from builder.spec.role import ModelChoice
from builder.spec.tests import Expectation, Test
from builder.testing import Played, Result
from runtime.engine import traces
from runtime.engine.feed import Feed
from runtime.engine.journal import Journal
from runtime.engine.program import Program
from runtime.engine.records import Spent
from runtime.engine.state import Memory, State
from runtime.engine.turn import Effect, Requests, Turn
from runtime.evaluation import expectations
from runtime.tools import running
from runtime.turns import budgets, database, endings, store
from runtime.turns.preparing import turn_from
from runtime.turns.tickets import ConversationRow, Incoming, Inputs, Ticket


class Rehearsal:
    """Also the engine's `Host`."""

    def __init__(self, test: Test, program: Program, blank: Inputs) -> None:
        self.test, self.program, self.endpoints = test, program, blank.endpoints
        self.row = blank.conversation._replace(user=test.user, state=store.as_json(State(context=test.context)))
        self.exchanges: dict[int, str] = {}
        self.memories: list[Memory] = []
        self.played: list[Played] = []

    async def run(self) -> Result:
        """It ends at the first answer that misses: the script's later messages would no longer fit."""
        for text, expected in [("", Expectation()), *((each.say, each.expect) for each in self.test.script)]:
            if faults := await self.say(text, expected):
                place = f"Message {len(self.played) - 1}: " if self.test.then and text else ""
                return self.result([place + each for each in faults])
        return self.result([])

    def result(self, faults: list[str]) -> Result:
        return Result(self.test.title, self.test.advisory, faults, self.played, self.test.user)

    async def say(self, text: str, expected: Expectation) -> list[str]:
        if self.row.status == "ended":
            self.played.append(Played(text, "", []))
            return ["The agent had ended the conversation."]
        caller = Caller("key", "", "a test", self.row.workspace_id)
        ticket = Ticket(self.row.id, len(self.played), self.program, caller, Incoming(text), lease_until=0)
        inputs = Inputs(self.row, dict(self.exchanges), self.endpoints, {})
        turn, started, faults = turn_from(ticket, inputs, self, Feed(), Journal()), time.monotonic(), []
        turn.mocks = self.test.mocks
        try:
            await self.program.run(turn)
            turn.record.status = "completed"
        except PlatformError as error:
            turn.record.status, faults = "failed", [f"The turn failed. {error.message}"]
        self.keep(turn, inputs, round(1000 * (time.monotonic() - started)))
        try:
            return faults or await self.check(turn, expected)
        except PlatformError as error:
            return [f"The answer could not be checked. {error.message}"]
        finally:
            await self.pay(turn)

    def keep(self, turn: Turn, inputs: Inputs, ms: int) -> None:
        outcome, record = endings.outcome_of(turn, inputs), turn.record
        steps = traces.steps_of(record, traces.unpack(outcome.trace), self.exchanges)
        self.played.append(Played(record.input, record.text, steps, ms, record.usage.total, record.cost))
        self.row = self.row._replace(state=outcome.state, status="ended" if record.ends_conversation else "open")
        self.exchanges |= {record.number: outcome.exchange} if outcome.exchange else {}
        self.memories.insert(0, msgspec.structs.replace(turn.memory))

    async def check(self, turn: Turn, expected: Expectation) -> list[str]:
        if (faults := list(expectations.misses(expected, turn, self.played[-1].steps))) or not expected.judge:
            return faults
        said = "\n".join(f"User: {each.input}\nAssistant: {each.text}" for each in self.played[1:])
        model = next(iter(self.program.spec.models()), ModelChoice())
        return list(filter(None, [await expectations.judged(expected.judge, said, model, turn)]))

    async def pay(self, turn: Turn) -> str:
        """Returns why it may use no more, if there is a reason."""
        spent, turn.uncharged = turn.uncharged, Spent()
        row, agent = self.row._replace(user=""), self.program.spec

        def charge() -> str:
            budgets.charge(row, agent, spent)
            return budgets.refusal(row, agent)

        return await database.run(charge)

    async def afford(self, turn: Turn) -> None:
        if cause := await self.pay(turn):
            raise budgets.Exceeded(cause)

    seal, unseal = staticmethod(crypto.seal), staticmethod(crypto.unseal)

    async def past(self, turn: Turn) -> list[Memory]:
        return self.memories

    async def decisions(self, turn: Turn, requests: Requests) -> dict[str, str]:
        return dict.fromkeys(requests, "approved")

    async def act(self, effect: Effect, perform: Callable[[], Awaitable[running.Result]]) -> running.Result:
        raise PlatformError(f"{effect.tool} has a side effect, which a test must not make.")


def blank_inputs(workspace_id: int, agent_id: int, program: Program) -> Inputs:
    """Runs on the database thread."""
    stored = Workspace.objects.get(pk=workspace_id).budgets
    row = ConversationRow("0" * 32, workspace_id, agent_id, TRIAL, channel="key", workspace_budgets=stored)
    endpoints = {name: found for name in {"", *program.connections} if (found := store.endpoint(workspace_id, name))}
    return Inputs(row, {}, endpoints, {})
