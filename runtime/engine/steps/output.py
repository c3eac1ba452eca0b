import hashlib
from itertools import islice
from typing import Any

from builder import limits
from builder.errors import PlatformError
from builder.spec import templates
from builder.spec.expressions import parse_terms
from builder.spec.output import LABEL_CHARACTERS, Output, OutputStep, QuickReply
from builder.spec.paths import items_at
from runtime.engine.records import Ask
from runtime.engine.state import Offer
from runtime.engine.turn import Turn


def offer_of(reply: QuickReply) -> Offer:
    return Offer(reply.label, reply.value or reply.label, reply.expressions)


def filled_in(reply: QuickReply, values: dict[str, Any]) -> Offer:
    label, value, expressions = (
        templates.render(each, values) for each in (reply.label, reply.value, reply.expressions)
    )
    try:
        parse_terms(expressions)
    except ValueError:  # A value had a bracket in it. The label's own meaning is used.
        expressions = ""
    return Offer(label := label.strip()[:LABEL_CHARACTERS], value.strip() or label, expressions)


def occasions(turn: Turn, for_each: str | None, only_if: str = "") -> list[dict[str, Any]]:
    """The values for each time that something is shown. Raises `PlatformError` rather than leave an item out."""
    values = turn.values()
    each_time = (values | {"item": item} for item in items_at(values, for_each)) if for_each else [values]
    due = list(islice((each for each in each_time if templates.holds(only_if, each)), limits.SHOWN_ITEMS + 1))
    if len(due) > limits.SHOWN_ITEMS:
        raise PlatformError(f"{for_each} has more than {limits.SHOWN_ITEMS} items to show.", code="too_large")
    return due


class Outputs:
    def __init__(self, spec: OutputStep) -> None:
        self.language = spec.language.lower()
        self.by_action: dict[str, list[Output]] = {}
        for output in sorted(spec.outputs, key=lambda output: -output.times_occurred):
            self.by_action.setdefault(output.action, []).append(output)

    async def __call__(self, turn: Turn) -> None:
        if not turn.memory.actions or (self.language and self.language not in turn.languages):
            return
        for action in dict.fromkeys(("*", *turn.memory.actions)):
            repeats = turn.state.action_counts.get(action, 0)
            if output := next(
                (each for each in self.by_action.get(action, ()) if each.times_occurred <= repeats), None
            ):
                give(output, turn)


def pick(alternatives: list[str], turn: Turn) -> str:
    """At random, but the same again when a turn resumes."""
    place = f"{turn.record.conversation} {turn.record.number} {len(turn.record.messages)}"
    return alternatives[int.from_bytes(hashlib.sha256(place.encode()).digest()) % len(alternatives)]


def give(output: Output, turn: Turn) -> None:
    for message in output.messages:
        for values in occasions(turn, message.for_each, message.only_if):
            text = pick(message.alternatives, turn)
            turn.say(text if message.literal else templates.render(text, values))
    for reply in output.quick_replies:
        for values in occasions(turn, reply.for_each, reply.only_if):
            offer = filled_in(reply, values) if reply.template else offer_of(reply)
            if offer.label and all(offer.label != each.label for each in turn.state.offers):
                turn.state.offers.append(offer)
    if output.ask:
        turn.state.ask, turn.state.expects = Ask(output.ask.name, output.ask.kind), output.ask.name
