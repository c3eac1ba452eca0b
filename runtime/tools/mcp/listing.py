"""The tools that an MCP server lists."""

from dataclasses import dataclass
from functools import cached_property

from mcp import Client

from builder.spec import parameters
from builder.spec.parameters import Schema
from runtime.tools.failures import ToolException

MOST_PAGES = 100


@dataclass
class Listed:
    description: str
    schema: Schema

    def __post_init__(self) -> None:
        """One malformed schema would make a provider refuse the whole request."""
        kinds = {"properties": dict, "required": list}
        self.schema = {key: value for key, value in self.schema.items() if isinstance(value, kinds.get(key, object))}

    @cached_property
    def is_checkable(self) -> bool:
        """If not, the arguments are left for the server to check."""
        try:
            parameters.checked(self.schema)
        except ValueError, RecursionError:
            return False
        return True

    def takes(self, argument: str) -> bool:
        return argument in self.schema.get("properties", {})


async def tools_of(client: Client) -> dict[str, Listed]:
    found: dict[str, Listed] = {}
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        found |= {each.name: Listed(each.description or each.title or "", each.input_schema) for each in page.tools}
        if not (cursor := page.next_cursor):
            return found
    raise ToolException(f"its list of tools has more than {MOST_PAGES} pages")
