"""Makes a rules agent's requests, in order. One that fails does not fail the turn: later steps read how it went."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from builder.errors import PlatformError
from builder.spec import templates
from builder.spec.http_step import MOST_ITEMS, Call, Choices, HttpStep
from builder.spec.paths import look_up
from runtime.engine.records import ToolUse
from runtime.engine.state import Offer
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


class HttpCalls:
    def __init__(self, spec: HttpStep) -> None:
        self.spec = spec

    async def __call__(self, turn: Turn) -> None:
        for at, call in enumerate(self.spec.calls):
            if turn.has_any(call.actions):
                await make(call, f"{turn.step_number}.{at}", turn)

    def allows(self, effect: Effect, *, public: bool) -> bool:
        return any(label_of(call) == effect.tool for call in self.spec.calls)


def label_of(call: Call) -> str:
    """No tool's name has a space, so a model's call is never taken for one of these."""
    return f"{call.method} {call.name}"


async def make(call: Call, key: str, turn: Turn) -> None:
    values = turn.values()
    items = items_at(call.for_each, values) if call.for_each else [None]
    if len(items) > MOST_ITEMS:
        raise PlatformError(f"{call.for_each} has more than {MOST_ITEMS} items to send.", code="too_large")
    # All are worked out first, so that a faulty template cannot leave a batch half sent.
    batch = [rendered(call.arguments, values | {"item": item}) for item in items]
    outcomes = [await outcome_of(call, arguments, f"{key}.{at}", turn) for at, arguments in enumerate(batch)]
    turn.set_property(call.name, msgspec.to_builtins(outcomes if call.for_each else outcomes[0]), "step")
    turn.trigger(*(call.on_failure if any(each.error for each in outcomes) else call.on_success))
    if call.quick_replies:
        offer(call.quick_replies, turn)


def items_at(path: str, values: dict[str, Any]) -> list[Any]:
    found = look_up(values, path)
    return found if isinstance(found, list) else [] if found is None else [found]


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


async def outcome_of(call: Call, arguments: Arguments, key: str, turn: Turn) -> Outcome:
    context = turn.tool_context(no_model)
    context = replace(context, idempotency_key=f"{context.idempotency_key}-{key}")
    turn.transcript.begin_tool(use := ToolUse(key, call.name, arguments))
    try:
        arguments = arguments | {name: context.bound(path) for name, path in call.bind.items()}
    except PlatformError as error:
        result = Result.error(error)
    else:
        work = partial(exchange, call, arguments, context)
        perform = partial(attempt, call.name, work, context, call.timeout_ms, reads=call.only_reads)
        if (mocked := turn.mocked(call.name, reads=call.only_reads)) is not None:
            use.mock, result = True, Result(as_text(Outcome(200, {}, parse_arguments(mocked) or mocked)))
        elif call.only_reads:
            result = turn.journal.read(key, Result) or await persist(call, perform)
            turn.journal.write(key, result)
        else:
            result = await turn.act(Effect(key, label_of(call), arguments, call.idempotent), perform)
    turn.transcript.end_tool(use, cut(result.text), result.status)
    return read(result)


async def exchange(call: Call, arguments: Arguments, context: ToolContext) -> Result:
    answer = await http.request(call, context.in_clear(arguments, call.bind), reads=call.only_reads)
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


async def persist(call: Call, perform: Callable[[], Awaitable[Result]]) -> Result:
    result = await perform()
    for number in range(1, call.retries + 1):
        if 0 < (status := read(result).status) < 500 and status != 429:
            break
        await asyncio.sleep(number * call.retry_delay_ms / 1000)
        result = await perform()
    return result


def read(result: Result) -> Outcome:
    """A result that `exchange` did not make is an error in words."""
    is_ours = result.text.startswith("{")
    outcome = msgspec.json.decode(result.text, type=Outcome) if is_ours else Outcome(error=result.text)
    outcome.unknown = result.status == "unknown"
    return outcome


def offer(choices: Choices, turn: Turn) -> None:
    values = turn.values()
    for item in items_at(choices.from_path, values)[:MOST_ITEMS]:
        label, value = (
            templates.render(each, values | {"item": item}).strip() for each in (choices.label, choices.value)
        )
        if label and all(label != each.label for each in turn.state.offers):
            turn.state.offers.append(Offer(label, value or label))


async def no_model(instructions: str, text: str) -> str:
    raise PlatformError("This step has no model.")
