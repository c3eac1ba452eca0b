"""A turn as the text of one reply."""

import re
import sys
from typing import NamedTuple

from runtime.channels import plain
from runtime.engine.records import TurnRecord

CHARACTERS_PER_TOKEN = 4
REFERENCE = re.compile(r"Reference: ([0-9a-f]{32})-([0-9]{1,9})\Z")
REPEATED = "(This is the answer to the same request a short while ago. Nothing was done a second time.)"
HOW_TO_DECIDE = {"user": "Answer **yes** or **no**.", "staff": "Write again once they have decided."}


class Frame(NamedTuple):
    """Which text a reply holds. A turn that pauses for an approval is spread over several."""

    lead: str = ""
    """What the client has not seen: the end of the turn before, and staff's messages."""
    skip: int = 0
    """How much of the turn's own text it has seen."""

    def around(self, text: str) -> str:
        return plain.paragraphs(self.lead, text[self.skip :].lstrip())

    def shows(self, reply: str, record: TurnRecord) -> bool:
        """Whether that is this reply. It may have been cut short, by the client or at its wish."""
        said = reply.removesuffix(REPEATED).rstrip().removesuffix(footer(record)).rstrip()
        return self.around(record.text).startswith(said)


def footer(record: TurnRecord) -> str:
    """The reference comes back with the history, and so ties the user's "yes" to this very call."""
    if not record.approvals:
        return plain.prompts(record)
    first = min(record.approvals, key=lambda approval: approval.kind == "staff")
    return f"{plain.described(first)}\n\n{HOW_TO_DECIDE[first.kind]} Reference: {first.id}-{len(record.text)}"


def reference_in(reply: str) -> tuple[str, int] | None:
    """The approval that a reply asked for, and how much of the turn's text had been shown by then."""
    found = REFERENCE.search(reply[-100:])
    return (found[1], int(found[2])) if found else None


def for_model(reply: str) -> str:
    """A model that knew a reference could put words of its own above it."""
    return reply.rpartition("Reference: ")[0].rstrip() if reference_in(reply) else reply


class Cutter:
    """Applies `stop` and `max_tokens` to text that comes in pieces. The turn itself runs to its end."""

    def __init__(self, stop: str | list[str] | None, tokens: int | None) -> None:
        self.stops = [each for each in ([stop] if isinstance(stop, str) else stop or ()) if each]
        self.reserve = max(map(len, self.stops), default=1) - 1
        self.room = tokens * CHARACTERS_PER_TOKEN if tokens else sys.maxsize
        self.held, self.is_closed, self.reason = "", False, "stop"

    def take(self, piece: str, *, is_last: bool = False) -> str:
        """What can be sent now. The rest may be the start of a stop sequence."""
        if self.is_closed:
            return ""
        text = self.held + piece
        end = len(text) if is_last else max(len(text) - self.reserve, 0)
        if found := [at for stop in self.stops if 0 <= (at := text.find(stop)) < end]:
            end, self.is_closed = min(found), True
        if end > self.room:
            end, self.is_closed, self.reason = self.room, True, "length"
        self.held, self.room = text[end:], self.room - end
        return text[:end]
