"""A turn as the API shows it and the database keeps it, and the events that announce its parts."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

Status = Literal["running", "waiting_for_approval", "completed", "failed", "cancelled"]
ToolStatus = Literal["running", "waiting", "done", "failed", "rejected", "unknown"]
HIDDEN = "••••••••"
"""Stands wherever a secret was."""


class Sent(Struct, kw_only=True):
    sender: str = ""
    internal: bool = False
    """Internal messages are kept in the turn's log, which only the admin shows."""
    tokens: int = 0
    """What the model used since the message before."""


class Text(Sent, tag="text"):
    text: str


class ToolUse(Sent, tag="tool"):
    id: str
    name: str
    arguments: Any = None
    result: str | None = None
    status: ToolStatus = "running"
    mock: bool = False
    ms: int = 0


class Stage(Struct, tag="progress"):
    id: str
    label: str
    status: Literal["waiting", "running", "done", "failed"] = "waiting"


class Handoff(Sent, tag="handoff"):
    name: str
    title: str


Part = Text | ToolUse | Stage | Handoff


class Approval(Struct, tag="approval"):
    """A call that waits for a decision."""

    id: str
    tool: str
    arguments: dict[str, Any]
    kind: Literal["user", "staff"]
    title: str
    labels: dict[str, str]
    """For each argument, its name in words."""
    bound: dict[str, Any] = {}
    """The arguments that the server adds. Hidden from visitors."""
    expires_at: datetime | None = None


class Goal(Struct):
    title: str
    steps: list[Stage]


class Source(Struct):
    """A document that a search gave the model."""

    title: str
    url: str = ""
    excerpt: str = ""


class QuickReply(Struct):
    label: str
    value: str


class Ask(Struct):
    name: str
    kind: Literal["text", "secret"] = "text"


class Position(Struct):
    """How far a series of questions has come."""

    step: int
    of: int


class Usage(Struct):
    prompt: int = 0
    completion: int = 0
    total: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(self.prompt + other.prompt, self.completion + other.completion, self.total + other.total)


class Spent(Struct):
    """What calls to models count against budgets."""

    tokens: int = 0
    cost: float = 0
    unpriced_tokens: int = 0

    def plus(self, tokens: int, cost: float | None) -> Spent:
        return Spent(self.tokens + tokens, self.cost + (cost or 0), self.unpriced_tokens + tokens * (cost is None))


class Failure(Struct):
    code: str
    message: str


class Thumb(Struct):
    rating: str
    comment: str = ""


class TurnRecord(Struct):
    conversation: str
    number: int
    version: int
    agent: str
    input: str
    status: Status = "running"
    text: str = ""
    messages: list[Part] = []
    quick_replies: list[QuickReply] = []
    ask: Ask | None = None
    position: Position | None = None
    goal: Goal | None = None
    approvals: list[Approval] = []
    sources: list[Source] = []
    outputs: dict[str, Any] = {}
    """The output fields of a flow that ended in this turn."""
    actions: list[str] = []
    usage: Usage = msgspec.field(default_factory=Usage)
    cost: float | None = None
    """In US dollars. None if no model was asked, or the price of one is unknown."""
    duration_ms: int = 0
    """Without the time in which it waited for an approval or for earlier turns."""
    error: Failure | None = None
    retry: bool = False
    """It takes the place of the turn before it."""
    ends_conversation: bool = False
    takeover: Literal["waiting", "active", "ended", "unanswered"] | None = None
    """Set if it calls a person, or is part of the time in which staff have the conversation."""
    staff: str | None = None
    """If a member of staff made this turn, their name. It then has no input."""
    feedback: Thumb | None = None
    """What the user thought of it. It is stored apart, and filled in when turns are listed."""

    def count(self, usage: Usage, cost: float | None) -> None:
        """Add a call to a model."""
        so_far = self.cost if self.usage.total else 0.0
        self.cost = None if cost is None or so_far is None else round(so_far + cost, 10)
        self.usage += usage

    def for_visitor(self, fallback: str) -> TurnRecord:
        """Without what tools were asked and answered, the cause of a failure, and the cost."""
        messages = [
            replace(part, arguments=None, result=None) if isinstance(part, ToolUse) else part for part in self.messages
        ]
        error = self.error and Failure("failed", fallback)
        text = self.text or (fallback if error else "")
        approvals = [replace(each, bound={}) for each in self.approvals]
        sources = [replace(each, excerpt="") for each in self.sources]
        return replace(self, messages=messages, approvals=approvals, sources=sources, error=error, text=text, cost=None)


class Delta(Struct, tag="delta"):
    text: str


class ToolCall(Struct, tag="tool_call"):
    id: str
    name: str
    arguments: Any
    mock: bool = False


class ToolResult(Struct, tag="tool_result"):
    id: str
    name: str
    result: str | None
    status: ToolStatus


class Done(Struct, tag="done"):
    turn: TurnRecord


Event = Delta | ToolCall | ToolResult | Stage | Handoff | Approval | Done


def event_for_visitor(event: Event, fallback: str) -> Event:
    match event:
        case ToolCall():
            return replace(event, arguments=None)
        case ToolResult():
            return replace(event, result=None)
        case Approval():
            return replace(event, bound={})
        case Done(turn):
            return Done(turn.for_visitor(fallback))
    return event
