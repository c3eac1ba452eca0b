from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from builder.errors import Forbidden

Role = Literal["chat", "viewer", "operator", "builder", "owner"]
"""Each can do all that the ones before it can."""
ROLES: tuple[Role, ...] = get_args(Role)
Interface = Literal["admin", "api", "command", "wizard", "system"]
SIGNED = "site:"
"""Begins the id of a visitor whom the server of the widget's site has signed. A stranger's has only hex digits."""


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is acting, and in which workspace."""

    kind: Literal["terminal", "member", "key", "visitor", "system"]
    id: str
    name: str
    workspace_id: int
    role: Role = "chat"
    is_operator: bool = False
    """Runs the installation: the command line, and superusers. The role "operator" has nothing to do with it."""
    only_agent_id: int | None = None
    """Set for a key that may only chat, and only with this agent; and for a visitor of its widget."""
    requests_per_minute: int | None = None
    """A key's own rate limit."""
    interface: Interface = "api"
    address: str = ""
    """Where a member's or a key's request came from, for the audit log."""
    vouched: dict[str, Any] = field(default_factory=dict, compare=False)
    """The context that came signed with a visitor's identity."""

    @classmethod
    def terminal(cls, workspace_id: int) -> Caller:
        return cls("terminal", "operator", "command line", workspace_id, "owner", is_operator=True, interface="command")

    @classmethod
    def system(cls, workspace_id: int) -> Caller:
        """The platform acting by itself, as when it rolls a canary back."""
        return cls("system", "system", "agentplatform", workspace_id, "owner", interface="system")

    @property
    def is_signed(self) -> bool:
        return self.kind == "visitor" and self.id.startswith(SIGNED)

    def has(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> None:
        """Raises `Forbidden` unless the caller has this role or a higher one."""
        if self.has(role):
            return
        if self.role == "chat":
            raise Forbidden("This needs a member of the workspace, or an API key that can do more than chat.")
        whose = "This API key's" if self.kind == "key" else "Your"
        raise Forbidden(f"This needs the {role} role. {whose} role in this workspace is {self.role}.")


@dataclass(frozen=True, slots=True)
class Needs:
    """The roles that a page or an endpoint asks for.

    Model admins and API views name theirs in the attribute `needs`. `site.route`, `site.admin_view`, `row_path` and
    DRF's `action` take it as the argument `needs`.
    """

    read: Role = "viewer"
    change: Role = "builder"

    def role_for(self, method: str | None) -> Role:
        return self.read if method in ("GET", "HEAD", "OPTIONS") else max(self.read, self.change, key=ROLES.index)


OPERATORS_CHANGE = Needs(change="operator")
BUILDERS_ONLY = Needs(read="builder")
OWNERS_CHANGE = Needs(change="owner")
OWNERS_ONLY = Needs(read="owner")
