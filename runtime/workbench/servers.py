"""Asking an MCP server what it offers, so that a builder can tick tools in place of typing their names."""

from dataclasses import dataclass

from asgiref.sync import async_to_sync

from builder.caller import Caller
from builder.errors import PlatformError
from builder.spec.tools import Tool
from runtime.tools.failures import ToolException
from runtime.turns.resources import WorkspaceResources
from runtime.workbench.trying import ByHand
lazy from runtime.tools import mcp


@dataclass(frozen=True, slots=True)
class OperatorResources(WorkspaceResources):
    """The operator would give leave by saving the address, but nothing is saved yet."""

    async def may_reach_privately(self, url: str) -> bool:
        return True


async def no_model(instructions: str, text: str) -> str:
    raise PlatformError("Listing tools needs no model.")


def offered_by(caller: Caller, spec: Tool) -> dict[str, str]:
    """Descriptions by name, of all that the server has. Raises `PlatformError`."""
    resources = (OperatorResources if caller.is_operator else WorkspaceResources)(caller.workspace_id)
    context = ByHand(resources, "", {}, "", no_model)
    try:
        listed = async_to_sync(mcp.listing_of)(async_to_sync(mcp.target_of)(spec, context), mcp.PATIENCE_SECONDS)
    except ToolException as error:
        raise PlatformError(context.redacted(str(error))) from None
    return {name: each.description for name, each in listed.items()}
