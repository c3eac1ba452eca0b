"""For clients that carry nothing but text: the agents on offer, and in words what the chat page shows as buttons."""

import re
from itertools import takewhile
from typing import NamedTuple

import msgspec

from builder.caller import Caller
from builder.models import Deployment, Environment
from runtime.engine.records import Approval, TurnRecord
from runtime.models import Turn

DECISIONS = {
    **dict.fromkeys(["y", "yes", "approve"], "approve"),
    **dict.fromkeys(["n", "no", "reject"], "reject"),
}
WITH_STAFF = "(This conversation is with our staff. Write again to see what they have answered.)"


class Offered(NamedTuple):
    slug: str
    name: str
    description: str
    created: int


def agents_for(caller: Caller) -> list[Offered]:
    """As they are live in production."""
    live = Deployment.objects.within(caller.workspace_id).filter(environment=Environment.PRODUCTION)
    if caller.only_agent_id:
        live = live.filter(agent=caller.only_agent_id)
    found = live.values_list("agent__slug", "version__data__name", "version__data__description", "created_at")
    return sorted(Offered(slug, str(name), str(about or ""), int(at.timestamp())) for slug, name, about, at in found)


def decision_in(text: str) -> str | None:
    """Only the bare word: "yes, but half of it" approves nothing."""
    return DECISIONS.get(text.strip(" \t\r\n.!*\"'").lower())


def described(approval: Approval) -> str:
    """The call in Markdown. A model chose the arguments, so they are code, and cannot pass for the server's words."""
    values = approval.arguments | approval.bound
    lines = [f"- {re.sub(r'[\W_]+', ' ', approval.labels.get(name, name))}: {as_code(values[name])}" for name in values]
    whose = "approval by staff" if approval.kind == "staff" else "your approval"
    return "\n".join([f"**{approval.title}** needs {whose}.", *lines])


def as_code(value: object) -> str:
    return f"`{msgspec.json.encode(value).decode().replace('`', r'\u0060')}`"


def prompts(record: TurnRecord) -> str:
    """What the user can do next."""
    if record.takeover in ("waiting", "active"):
        return WITH_STAFF
    return "\n".join(f"- {reply.label}" for reply in record.quick_replies)


def from_staff(conversation_id: str, number: int) -> str:
    """What was written to the user between their last message and that turn. Such a client hears only when it asks."""
    before = Turn.objects.filter(conversation_id=conversation_id, number__lt=number).only("data").order_by("-number")
    unasked = takewhile(lambda record: record.takeover and not record.input, (turn.record for turn in before[:100]))
    said = [f"{each.staff}: {each.text}" if each.staff else each.text for each in unasked if each.text]
    return paragraphs(*reversed(said))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
