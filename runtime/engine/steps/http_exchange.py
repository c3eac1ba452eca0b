"""One request of an `http` step, from its templates to what later steps read."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from builder.errors import PlatformError
from builder.spec import templates
from builder.spec.http_step import BODY, Call
from runtime.engine.records import HIDDEN, ToolUse
from runtime.engine.turn import Effect, Turn
from runtime.tools import http
from runtime.tools.context import ToolContext
from runtime.tools.running import Arguments, Result, as_text, attempt, cut, parse_arguments

TYPED = re.compile(r"\{\{(?:(?!\}\}).)*\|\s*json\s*\}\}", re.DOTALL)


class Outcome(msgspec.Struct):
    """What later steps read. With no answer, the status is 0."""

    status: int = 0
    headers: dict[str, str] = {}
    body: Any = None
    error: str | None = None
    unknown: bool = False


def label_of(call: Call) -> str:
    """No tool's name has a space, so a model's call is never taken for one of these."""
    return f"{call.method} {call.name}"


class Request:
    def __init__(self, call: Call, values: dict[str, Any], key: str) -> None:
        self.call, self.key = call, key
        self.values = values | {"secrets": dict.fromkeys(call.revealed("secrets"), HIDDEN)}
        self.arguments = arguments_of(call, self.values)
        """As they are recorded, which is without secrets."""

    async def send(self, turn: Turn) -> Outcome:
        call, key, context = self.call, self.key, turn.tool_context(no_model)
        context = replace(context, idempotency_key=f"{context.idempotency_key}-{key}")
        turn.transcript.begin_tool(use := ToolUse(key, call.name, self.arguments))
        try:
            bound = {name: context.bound(path) for name, path in call.bind.items()}
        except PlatformError as error:
            result = Result.error(error)
        else:
            work = partial(self.exchange, bound, context)
            perform = partial(attempt, call.name, work, context, call.timeout_ms, reads=call.only_reads)
            if (mocked := turn.mocked(call.name, reads=call.only_reads)) is not None:
                use.mock, result = True, Result(as_text(Outcome(200, {}, parse_arguments(mocked) or mocked)))
            elif call.only_reads:
                result = turn.journal.read(key, Result) or await self.persist(perform)
                turn.journal.write(key, result)
            else:
                await asyncio.sleep(0 if key in turn.journal.entries else call.delay_ms / 1000)
                result = await turn.act(Effect(key, label_of(call), self.arguments | bound, call.idempotent), perform)
        turn.transcript.end_tool(use, cut(result.text), result.status)
        return read(result)

    async def persist(self, perform: Callable[[], Awaitable[Result]]) -> Result:
        await asyncio.sleep(self.call.delay_ms / 1000)
        result = await perform()
        for number in range(1, self.call.retries + 1):
            if not self.is_worth_retrying(read(result)):
                break
            await asyncio.sleep(number * self.call.retry_delay_ms / 1000)
            result = await perform()
        return result

    def is_worth_retrying(self, outcome: Outcome) -> bool:
        if self.call.retry_if:
            return templates.holds(self.call.retry_if, self.values | {"answer": msgspec.to_builtins(outcome)})
        return not 0 < outcome.status < 500 or outcome.status == 429

    async def in_clear(self, context: ToolContext) -> Arguments:
        """The templates filled in once more, now with the secrets that they may read."""
        if not self.call.reveals:
            return self.arguments
        secrets = {name: await context.secret(name) for name in self.call.revealed("secrets")}
        paths = {name: f"properties.{name}" for name in self.call.revealed("properties")}
        properties = context.in_clear(self.values["properties"], paths)
        return arguments_of(self.call, self.values | {"secrets": secrets, "properties": properties})

    async def exchange(self, bound: Arguments, context: ToolContext) -> Result:
        call = self.call
        arguments = await self.in_clear(context) | context.in_clear(bound, call.bind)
        content = (call.content_type, arguments.pop(BODY).encode()) if call.content_type else None
        answer = await http.request(call, arguments, reads=call.only_reads, content=content)
        kept = {name.lower(): value for name, value in answer.headers.items() if value.isprintable()}
        headers = {name: context.redacted(value) for name, value in kept.items() if name != "set-cookie"}
        outcome = Outcome(answer.status, headers, context.redacted(answer.text))
        if "json" in headers.get("content-type", "") and outcome.body:
            try:
                outcome.body = msgspec.json.decode(outcome.body)
            except msgspec.DecodeError, RecursionError:
                outcome.error = "The server's answer is not valid JSON, or is too long." if call.only_reads else None
        outcome.error = outcome.error if answer.is_success else answer.fault
        is_unknown = answer.is_in_doubt and not call.only_reads
        return Result(as_text(outcome), "unknown" if is_unknown else "failed" if outcome.error else "done")


def arguments_of(call: Call, values: dict[str, Any]) -> Arguments:
    arguments: Arguments = rendered(call.arguments, values)
    return arguments | ({BODY: templates.render(call.body, values)} if call.content_type else {})


def rendered(value: Any, values: dict[str, Any]) -> Any:
    """Each text is filled in by itself and encoded later, so what a user wrote cannot add to the structure."""
    if isinstance(value, dict):
        return {name: rendered(each, values) for name, each in value.items()}
    if isinstance(value, list):
        return [rendered(each, values) for each in value]
    if not isinstance(value, str):
        return value
    text = templates.render(value, values)
    return msgspec.json.decode(text) if TYPED.fullmatch(value) else text


def read(result: Result) -> Outcome:
    """A result that `exchange` did not make is an error in words."""
    is_ours = result.text.startswith("{")
    outcome = msgspec.json.decode(result.text, type=Outcome) if is_ours else Outcome(error=result.text)
    outcome.unknown = result.status == "unknown"
    return outcome


async def no_model(instructions: str, text: str) -> str:
    raise PlatformError("This step has no model.")
