"""Rowboat's tools. One that cannot run here becomes a mock, so that its agent can still be tried."""

import re
from typing import Any

from anyascii import anyascii
from yarl import URL

from builder.importers import keys
from builder.importers.notes import Notes
from builder.importers.rowboat.names import Names, by_name
from builder.importers.rowboat.workflow import Tool, Workflow, quoted
from builder.spec import parameters, tools
from builder.spec.role import RAG_SEARCH
from builder.spec.transports import checked_url

LIBRARY = {"web_search": "websearch", RAG_SEARCH: RAG_SEARCH}
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
Entry = dict[str, Any] | str


class Tools:
    def __init__(self, workflow: Workflow, slug: str, notes: Notes) -> None:
        self.workflow, self.slug, self.notes = workflow, slug, notes
        self.defined = by_name(workflow.tools, "tool", notes)
        self.names = Names(tools.TRANSFER, tools.LIST_AGENTS, *LIBRARY.values())
        self.used: dict[str, tuple[str, Entry]] = {}
        """By Rowboat's name: the name that the model sees, and the entry for a whitelist."""

    def has(self, name: str) -> bool:
        return name in self.defined or name in LIBRARY

    def use(self, name: str) -> tuple[str, Entry]:
        if name not in self.used:
            self.used[name] = self.converted(self.defined.get(name) or Tool(name=name))
        return self.used[name]

    def warn_of_unused(self) -> None:
        """A tool exists here only in a whitelist."""
        if unused := [name for name, tool in self.defined.items() if name not in self.used and not tool.is_library]:
            self.notes.warn(f"No agent uses these tools, so they are left out: {quoted(unused)}.")

    def converted(self, tool: Tool) -> tuple[str, Entry]:
        """In the order in which Rowboat decides how a tool runs."""
        workflow = self.workflow
        if tool.mock_tool or tool.name in workflow.mock_tools:
            return self.mock(tool)
        if tool.is_mcp:
            return self.mcp(tool)
        if tool.is_composio or tool.is_gemini_image:
            return self.mock(tool, "runs on Composio" if tool.is_composio else "makes images with Gemini")
        if tool.name in LIBRARY and not tool.is_webhook:
            return LIBRARY[tool.name], LIBRARY[tool.name]
        if tool.is_library:
            return self.mock(tool, "is built into Rowboat")
        return self.webhook(tool) if tool.is_webhook or workflow.is_early else self.mock(tool)

    def mock(self, tool: Tool, cause: str = "") -> tuple[str, Entry]:
        if cause:
            self.notes.warn(f'The tool "{tool.name}" {cause}, so it is a mock until you give it an address.')
        return self.own(tool, mock={"instructions": self.workflow.mock_tools.get(tool.name) or tool.mock_instructions})

    def webhook(self, tool: Tool) -> tuple[str, Entry]:
        workflow = self.workflow
        if fault := self.fault_of(url := (workflow.tool_webhook_url or workflow.webhook_url).strip()):
            return self.mock(tool, f"calls a webhook whose address {fault}")
        secret = f"{self.slug[:50]}-webhook"
        if workflow.secret.strip():
            secret = self.notes.secret(secret, workflow.secret)
        name, entry = self.own(tool, webhook={"url": url, "secret": secret})
        if name != tool.name:
            self.notes.warn(f'The webhook gets the calls of "{tool.name}" under the name "{name}".')
        self.warn_of_approval(tool)
        return name, entry

    def mcp(self, tool: Tool) -> tuple[str, Entry]:
        url, server = (
            tool.mcp_server_url.strip() or self.workflow.server_url(tool.mcp_server_name),
            tool.mcp_server_name,
        )
        if fault := self.fault_of(url):
            return self.mock(tool, f'is on the MCP server "{server}", whose address {fault}')
        if self.workflow.is_early or URL(url).path.rstrip("/").endswith("/sse"):
            self.notes.warn(f'The MCP server "{server}" must speak Streamable HTTP at its address. Rowboat used SSE.')
        self.warn_of_approval(tool)
        entry = {"mcp": {"url": url, "tools": [tool.name]}}
        [name] = tools.by_name([tools.Tool.parse(entry)])
        return name, entry

    def own(self, tool: Tool, **how: Any) -> tuple[str, Entry]:
        name = tool.name
        if not tools.VALID_NAME.fullmatch(name):
            name = "_".join(re.findall(r"[A-Za-z0-9]+", anyascii(name)))
            name = (name if name[:1].isalpha() else f"tool_{name}")[:64]
        try:
            schema = parameters.checked({key: value for key, value in tool.parameters.items() if value is not None})
        except ValueError as error:
            self.notes.warn(f'The arguments of "{tool.name}" are left open, since their schema {error}.')
            schema = {"type": "object", "additionalProperties": True}
        name = self.names.free(name)
        return name, {"name": name, "description": tool.description, "parameters": schema, **how}

    def fault_of(self, url: str) -> str:
        if not url:
            return "is not in the file"
        try:
            address = URL(checked_url(url))
        except ValueError as error:
            return str(error).partition(". ")[0].partition(": ")[0]  # The rest may quote it, password and all.
        if found := [self.notes.secret(f"{(address.host or '')[-40:]} key", key) for key in keys.in_address(address)]:
            return f"holds a key ({quoted(dict.fromkeys(found))}) that every export would show"
        if address.query_string or UUID.search(address.path):
            part = "a query" if address.query_string else "a UUID"
            self.notes.warn(f"The address at {address.host} has {part}. If that holds a key, every export shows it.")
        return ""

    def warn_of_approval(self, tool: Tool) -> None:
        self.notes.warn(f'Each call of "{tool.name}" now needs approval. Mark it "Only reads" if it changes nothing.')
