from dataclasses import dataclass
from typing import Literal

from builder.errors import Forbidden


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is acting, and in which workspace."""

    kind: Literal["terminal", "member", "key", "visitor"]
    id: str
    name: str
    workspace_id: int
    is_operator: bool = False
    """Runs the installation: the command line, and superusers."""
    only_agent_id: int | None = None
    """Set for a key that may only chat, and only with this agent."""

    @classmethod
    def terminal(cls, workspace_id: int) -> Caller:
        return cls("terminal", "operator", "command line", workspace_id, is_operator=True)

    @property
    def can_build(self) -> bool:
        return self.kind != "visitor" and self.only_agent_id is None

    def require_builder(self) -> None:
        if not self.can_build:
            raise Forbidden("This needs a member of the workspace, or an API key that is not limited to one agent.")
