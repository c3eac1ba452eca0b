"""A whitelist, made ready to run."""

import asyncio
import pkgutil

from builder.spec import tools
from runtime.tools.context import ToolContext
from runtime.tools.running import Tool
lazy from runtime.tools import mcp

KINDS = {
    "registered": "runtime.tools.registered:build",
    "http": "runtime.tools.http:build",
    "webhook": "runtime.tools.webhook:build",
    "mock": "runtime.tools.mock:build",
}
"""For each kind of tool, the function that takes its spec and gives a `Tool`. An MCP server's are asked for."""


class Toolbox:
    def __init__(self, specs: list[tools.Tool]) -> None:
        self.fixed: dict[str, Tool] = {
            spec.name: pkgutil.resolve_name(KINDS[spec.kind])(spec) for spec in specs if not spec.mcp
        }
        named = tools.by_name(specs)
        self.servers = [
            (spec, {name: theirs for name, (source, theirs) in named.items() if source is spec})
            for spec in specs
            if spec.mcp
        ]

    async def open(self, context: ToolContext) -> tuple[dict[str, Tool], list[str]]:
        """The tools by name, and why any are missing. A server that is down takes only its own tools with it."""
        if not self.servers:
            return self.fixed, []

        offers = await asyncio.gather(*(mcp.offered(spec, names, context) for spec, names in self.servers))
        found = {tool.name: tool for theirs, _ in offers for tool in theirs}
        return self.fixed | found, [trouble for _, trouble in offers if trouble]
