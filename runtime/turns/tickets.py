"""What passes between the database thread and a running turn."""

import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import Struct

from builder.caller import Caller
from runtime.engine.program import Program
from runtime.engine.records import Spent, TurnRecord
from runtime.engine.turn import Wish
from runtime.providers.base import Endpoint, Message


class Incoming(Struct, omit_defaults=True):
    """A message as it was sent."""

    text: str = ""
    context: dict[str, Any] = {}
    retry: bool = False
    idempotency_key: str = ""
    earlier: list[list[Message]] = []
    """Exchanges from before the conversation, which only the client has kept."""
    instructions: str = ""
    """The client's own, for the model."""


class Pending(Struct):
    """What is stored while a turn runs, so that another process could run it."""

    caller: Caller
    message: Incoming
    sealed: bool
    stamp: str


class ConversationRow(NamedTuple):
    id: str
    workspace_id: int
    agent_id: int
    environment: str
    channel: str
    user: str = ""
    status: str = "open"
    state: str = "{}"
    turns_taken: int = 0
    turns_finished: int = 0
    takeover: str = ""
    findings: str = ""
    workspace_budgets: str = "{}"
    canary_id: int | None = None
    live_version_id: int | None = None
    """The canary's, if the conversation is on its side."""

    @property
    def whose(self) -> dict[str, Any]:
        """The columns of `Remembered` that name its user."""
        return {"agent_id": self.agent_id, "environment": self.environment, "channel": self.channel, "user": self.user}


@dataclass(slots=True)
class Inputs:
    """What a turn reads from the database once it is next in line."""

    conversation: ConversationRow
    exchanges: dict[int, str]
    """By the number of their turn, oldest first."""
    endpoints: dict[str, Endpoint]
    remembered: dict[str, Any]


@dataclass(slots=True)
class Ticket:
    """The right to run one turn, for as long as `epoch` is the stored one."""

    conversation_id: str
    number: int
    program: Program
    caller: Caller
    message: Incoming = field(repr=False)
    lease_until: float
    epoch: int = 0
    journal: str = ""
    earlier_ms: int = 0
    """How long it had run when it last paused."""
    stop_requested: bool = False
    fault: str = ""
    """Why it must fail without running."""
    inputs: Inputs | None = None
    """None while earlier turns are still running."""
    stamp: str = field(default_factory=lambda: secrets.token_hex(4))
    """After a restore, a conversation uses the numbers of its lost turns again. It must not use their keys."""

    @property
    def key_prefix(self) -> str:
        """What the idempotency keys of its calls begin with."""
        return f"{self.conversation_id}-{self.number}-{self.stamp}"

    def blank_record(self, shown_input: str) -> TurnRecord:
        program = self.program
        return TurnRecord(
            self.conversation_id, self.number, program.version, program.spec.name, shown_input, retry=self.message.retry
        )


class Reference(NamedTuple):
    """A turn that somebody may follow."""

    conversation_id: str
    number: int
    fallback: str | None
    """The agent's fallback wording, if the reader is a visitor."""


class Outcome(NamedTuple):
    record: TurnRecord
    state: str
    exchange: str | None
    expressions: str
    trace: bytes
    spent: Spent
    wishes: list[Wish]
    to_remember: dict[str, Any]
