"""What goes into a flow, and what comes out."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class AgentStatus(StrEnum):
    INITIALIZING = "initializing"
    WAITING_FOR_INPUT = "waiting_for_input"
    WAITING_FOR_APPROVAL = "waiting_for_approval"
    RUNNING = "running"
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    ERROR = "error"

    @property
    def is_final(self) -> bool:
        return self in (AgentStatus.COMPLETED, AgentStatus.CANCELLED, AgentStatus.ERROR)


@dataclass(frozen=True)
class Message:
    content: str
    name: str = field(default="user", kw_only=True)
    role: str = field(default="user", kw_only=True)

    def get_text(self) -> str:
        return self.content

    def __str__(self) -> str:
        return self.content


@dataclass
class AgentResult:
    status: AgentStatus
    raw_message: str = ""
    """What the user is told."""
    data: dict[str, Any] = field(default_factory=dict)
    """The input fields so far."""
    outputs: dict[str, Any] = field(default_factory=dict)
    missing_field: str = ""
    """The field that the next message answers."""
    error_message: str = ""
    """The cause of a failure, which is not for the user."""
