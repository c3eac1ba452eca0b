"""The choices for a setting whose schema has the hint `options`."""

from collections.abc import Callable

from builder.models import Connection, Secret
from builder.registry import TOOLS
from builder.spec.flow import FLOWS

Choices = dict[str, str]


def connections(workspace_id: int) -> Choices:
    rows = list(Connection.objects.within(workspace_id))
    labels = {row.name: f"{row.name} ({row.model})" if row.model else row.name for row in rows}
    default = next((labels[row.name] for row in rows if row.is_default), "none yet")
    return {"": f"Default: {default}"} | labels


OPTIONS: dict[str, Callable[[int], Choices]] = {
    "connections": connections,
    "secrets": lambda workspace_id: {secret.name: secret.name for secret in Secret.objects.within(workspace_id)},
    "tools": lambda _: {tool.name: f"{tool.label}: {tool.summary}" for tool in TOOLS.values()},
    "flows": lambda _: {name: name for name in sorted(FLOWS)},
}
"""Each takes a workspace's id and gives labels by value. `runtime` adds those for its own rows."""


class Options(dict[str, Choices]):
    """Those that only one page has, and the workspace's, each looked up once."""

    def __init__(self, workspace_id: int, **own: Choices) -> None:
        super().__init__(own)
        self.workspace_id = workspace_id

    def __missing__(self, name: str) -> Choices:
        return self.setdefault(name, OPTIONS[name](self.workspace_id))
