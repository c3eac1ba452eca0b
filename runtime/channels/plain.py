"""For clients that carry nothing but text: the agents on offer, and in words what the chat page shows as buttons."""

import re
from typing import NamedTuple

import msgspec

from builder.caller import Caller
from builder.models import Deployment, Environment
from runtime.engine.records import Approval, TurnRecord

DECISIONS = {
    **dict.fromkeys(["y", "yes", "approve"], "approve"),
    **dict.fromkeys(["n", "no", "reject"], "reject"),
}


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


def choices(record: TurnRecord) -> str:
    return "\n".join(f"- {reply.label}" for reply in record.quick_replies)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
