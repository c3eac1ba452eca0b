"""What a conversation carries from turn to turn. Its size does not grow with their number."""

from typing import Any

import msgspec
from msgspec import Struct

from builder.spec.expressions import Term
from runtime.engine.records import Ask

LAST_SECRET = ""
"""Its place in `State.secrets`, for a secret message that the next turn's rules compare."""


class Memory(Struct, omit_defaults=True):
    """What the steps of one turn share."""

    input: str = ""
    expressions: list[Term] = []
    actions: list[str] = []
    output: str = ""
    llm: dict[str, str] = {}
    http: dict[str, Any] = {}

    def values(self) -> dict[str, Any]:
        return {"input": self.input, "actions": self.actions, "output": self.output, "llm": self.llm, "http": self.http}


class Offer(Struct):
    """A quick reply, with what it means to the parser."""

    label: str
    value: str
    expressions: str = ""


class State(Struct, omit_defaults=True):
    context: dict[str, Any] = {}
    properties: dict[str, Any] = {}
    secrets: dict[str, str] = {}
    """The sealed values of the properties that read HIDDEN."""
    last: Memory | None = None
    ask: Ask | None = None
    expects: str = ""
    """The property that the next message is saved as."""
    offers: list[Offer] = []
    action_counts: dict[str, int] = {}
    rule_counts: dict[str, int] = {}
    seen: dict[str, bool] = {}
    """For each condition that looks at any turn: whether an earlier one matched it."""
    seen_by_version: int = 0
    pinned: int = 0
    """The id of the version on which a goal or a flow is half done."""
    notes: dict[str, Any] = {}
    """What steps keep for themselves."""

    def chosen(self, text: str) -> Offer | None:
        """The quick reply that `text` names, by label or by value."""
        typed = text.strip().casefold()
        by_label = (offer for offer in self.offers if offer.label.casefold() == typed)
        by_value = (offer for offer in self.offers if offer.value.casefold() == typed)
        return next(by_label, None) or next(by_value, None)

    def is_secret(self, text: str) -> bool:
        return bool(self.ask and self.ask.kind == "secret" and not self.chosen(text))


decode_state = msgspec.json.Decoder(State).decode
