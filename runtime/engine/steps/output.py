import hashlib

from builder.spec import templates
from builder.spec.output import Output, OutputStep, QuickReply
from runtime.engine.records import Ask
from runtime.engine.state import Offer
from runtime.engine.turn import Turn


def offer_of(reply: QuickReply) -> Offer:
    return Offer(reply.label, reply.value or reply.label, reply.expressions)


class Outputs:
    def __init__(self, spec: OutputStep) -> None:
        self.by_action: dict[str, list[Output]] = {}
        for output in sorted(spec.outputs, key=lambda output: -output.times_occurred):
            self.by_action.setdefault(output.action, []).append(output)

    async def __call__(self, turn: Turn) -> None:
        for action in turn.memory.actions:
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
        text = pick(message.alternatives, turn)
        turn.say(text if message.literal else templates.render(text, turn.values()))
    offered = {offer.label for offer in turn.state.offers}
    turn.state.offers += [offer_of(reply) for reply in output.quick_replies if reply.label not in offered]
    if output.ask:
        turn.state.ask, turn.state.expects = Ask(output.ask.name, output.ask.kind), output.ask.name
