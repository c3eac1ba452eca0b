"""MCP servers that are commands on this host. Only the operator's environment can name one."""

import os

import msgspec

from builder.errors import PlatformError

VARIABLE = "AGENTPLATFORM_MCP_SERVERS"


class Command(msgspec.Struct, forbid_unknown_fields=True):
    command: str
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None


def configured() -> dict[str, Command]:
    """By name. Raises `PlatformError` if the setting is malformed."""
    try:
        return msgspec.json.decode(os.environ.get(VARIABLE, "").strip() or "{}", type=dict[str, Command])
    except msgspec.DecodeError as error:
        example = '{"files": {"command": "files-server", "args": ["/srv"]}}'
        raise PlatformError(f"{VARIABLE} must be JSON such as {example}: {error}") from None
