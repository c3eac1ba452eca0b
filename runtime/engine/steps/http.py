"""Makes a rules agent's requests, in order. One that fails does not fail the turn: later steps read how it went."""

from functools import partial

import msgspec

from builder import limits
from builder.errors import PlatformError
from builder.spec import templates
from builder.spec.http_step import Call, Choices, HttpStep
from builder.spec.paths import items_at
from runtime.engine.state import Offer
from runtime.engine.steps.http_exchange import Outcome, Request, label_of
from runtime.engine.steps.output import occasions
from runtime.engine.steps.properties import assign
from runtime.engine.turn import Effect, Turn


class HttpCalls:
    def __init__(self, spec: HttpStep) -> None:
        self.spec = spec

    async def __call__(self, turn: Turn) -> None:
        calls = list(enumerate(self.spec.calls))
        if self.spec.in_action_order:
            calls.sort(key=lambda each: first_trigger(each[1], turn.memory.actions))
        for at, call in calls:
            if turn.has_any(call.actions):
                await make(call, f"{turn.step_number}.{at}", turn)

    def allows(self, effect: Effect, *, public: bool) -> bool:
        return any(label_of(call) == effect.tool for call in self.spec.calls)


def first_trigger(call: Call, actions: list[str]) -> int:
    return next((at for at, action in enumerate(actions) if {action, "*"} & {*call.actions}), len(actions))


async def make(call: Call, key: str, turn: Turn) -> None:
    for setting in call.before:
        assign(setting, turn)
    values = turn.values()
    items = items_at(values, call.for_each) if call.for_each else [None]
    wanted = [each for item in items if templates.holds(call.only_if, each := values | {"item": item})]
    if len(wanted) > limits.REQUESTED_ITEMS:
        raise PlatformError(f"{call.for_each} has more than {limits.REQUESTED_ITEMS} items to send.", code="too_large")
    # All are worked out first, so that a faulty template cannot leave a batch half sent.
    batch = [Request(call, each, f"{key}.{at}") for at, each in enumerate(wanted)]
    if call.send_last:
        turn.left_for_last.append(partial(send, call, batch, turn))
    elif batch or call.for_each:
        await send(call, batch, turn)


async def send(call: Call, batch: list[Request], turn: Turn) -> None:
    outcomes = [await request.send(turn) for request in batch]
    turn.set_property(call.name, msgspec.to_builtins(outcomes if call.for_each else next(iter(outcomes), None)), "step")
    for outcome in outcomes:
        keep(call, outcome, turn)
    turn.trigger(*(call.on_failure if any(each.error for each in outcomes) else call.on_success))
    if call.quick_replies:
        offer(call.quick_replies, turn)


def keep(call: Call, outcome: Outcome, turn: Turn) -> None:
    if not outcome.error:
        parts = {call.save_as: outcome.body, call.save_headers_as: outcome.headers}
        turn.memory.http = turn.memory.http | {name: part for name, part in parts.items() if name}
    for setting in call.after:
        if outcome.status in setting.statuses if setting.statuses else not outcome.error:
            assign(setting, turn)


def offer(choices: Choices, turn: Turn) -> None:
    for values in occasions(turn, choices.from_path):
        label, value = (templates.render(each, values).strip() for each in (choices.label, choices.value))
        if label and all(label != each.label for each in turn.state.offers):
            turn.state.offers.append(Offer(label, value or label))
