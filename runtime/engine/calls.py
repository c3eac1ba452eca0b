"""The tool calls of one model reply: check each, get the approvals they need, and run them side by side."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from builder.errors import PlatformError
from runtime.engine.approvals import approver_of, in_words
from runtime.engine.records import Approval, ToolUse
from runtime.engine.turn import Effect, Turn, Withdrawn
from runtime.providers import base
from runtime.tools.context import ToolContext
from runtime.tools.failures import ToolException
from runtime.tools.running import Arguments, Result, Tool, parse_arguments

WHO = {"user": "the user", "staff": "staff"}
REFUSALS = {
    "rejected": "This call was rejected by {who}, so it did not run. Do not call it again unless asked to.",
    "expired": "Nobody approved this call in time, so it did not run.",
    "withdrawn": "The user went on without approving this call, so it did not run.",
}


class Call:
    """One call, from the model's request to its result. `key` is its place in the turn, and so in the journal."""

    def __init__(self, asked: base.Call, key: str, turn: Turn, context: ToolContext) -> None:
        self.id, self.name, self.key, self.turn = asked.id, asked.function.name, key, turn
        self.context = replace(context, idempotency_key=f"{context.idempotency_key}-{key}")
        self.arguments = parse_arguments(asked.function.arguments)
        self.use = ToolUse(self.id, self.name, asked.function.arguments if self.arguments is None else self.arguments)
        self.result: Result | None = None
        self.approval: Approval | None = None
        self.started = time.monotonic()

        # The call goes back to the provider with every later request, and strict ones refuse a malformed one.
        asked.function.name = re.sub(r"[^\w-]", "_", self.name, flags=re.ASCII)[:64] or "unnamed"
        asked.function.arguments = "{}" if self.arguments is None else asked.function.arguments

    def prepare(self, tools: dict[str, Tool], check_order: Callable[[str], None]) -> None:
        """This is where the whitelist holds: a model can ask for any name, whatever it was offered."""
        tool, turn = tools.get(self.name), self.turn
        self.use.mock = bool(tool and tool.spec.mock)
        turn.transcript.begin_tool(self.use)
        shown = turn.journal.read(f"{self.key}.bound", Arguments)
        if known := turn.journal.read(self.key, Result):
            turn.acted = turn.acted or bool(tool and not tool.spec.reads)
            return self.end(known)
        try:
            if not tool:
                raise ToolException(
                    f'The tool "{self.name}" is not available. You have: {", ".join(tools) or "no tools"}.'
                )
            check_order(self.name)
            own, bound = tool.prepare(self.arguments, self.context)
        except PlatformError as error:
            return self.end(Result.error(error))
        if bound:  # A property may change during a pause, and an approval is for the values that it showed.
            turn.journal.write(f"{self.key}.bound", bound := shown or bound)
        self.tool, self.complete = tool, own | bound
        if (kind := approver_of(tool.spec, self.complete, public=turn.profile.access == "public")) != "none":
            self.approval = Approval(
                "", self.name, own, kind, in_words(self.name), labels_of(tool, self.complete), bound
            )
        return None

    async def run(self) -> None:
        spec, perform = self.tool.spec, partial(self.tool.run, self.complete, self.context)
        self.use.status, self.started = "running", time.monotonic()
        if (mocked := self.turn.mocked(self.name, reads=spec.reads)) is not None:
            self.use.mock = True
            return self.end(Result(mocked))
        if spec.reads:
            return self.end(await perform())
        approved_by = self.approval.kind if self.approval else "none"
        effect = Effect(self.key, self.name, self.complete, spec.may_repeat, approved_by)
        return self.end(await self.turn.act(effect, perform))

    def end(self, result: Result) -> None:
        self.result, self.use.ms = result, round(1000 * (time.monotonic() - self.started))
        self.turn.journal.write(self.key, result)
        self.turn.transcript.end_tool(self.use, result.text, result.status)

    def message(self) -> base.Message:
        result = self.result or Result.error("The turn ended before this call did.")
        return base.Message("tool", result.text, tool_call_id=self.id)


def labels_of(tool: Tool, arguments: Arguments) -> dict[str, str]:
    described = tool.parameters.get("properties", {})
    titles = {name: each.get("title") for name, each in described.items() if isinstance(each, dict)}
    return {name: titles.get(name) or in_words(name) for name in arguments}


async def run(calls: list[Call], turn: Turn) -> None:
    """Until each prepared call has its result. The turn may pause here, and is then run again from its start."""
    await side_by_side([call.run() for call in calls if not call.result and not call.approval])
    while waiting := [call for call in calls if not call.result]:
        requests = {}
        for call in waiting:
            assert call.approval
            call.use.status, requests[call.key] = "waiting", (call.approval, call.tool.spec.approval_expires_s)
        decisions = await turn.host.decisions(turn, requests)
        for call in waiting:
            if call.approval and (refusal := REFUSALS.get(decisions.get(call.key, ""))):
                call.end(Result(refusal.format(who=WHO[call.approval.kind]), "rejected"))
        await side_by_side([call.run() for call in waiting if decisions.get(call.key) == "approved"])
        if "withdrawn" in decisions.values():
            turn.acted = True
            raise Withdrawn


async def side_by_side(runs: list[Awaitable[None]]) -> None:
    if len(runs) == 1:  # A task would cost more than most tools do.
        await runs[0]
    elif runs:
        await asyncio.gather(*runs)
