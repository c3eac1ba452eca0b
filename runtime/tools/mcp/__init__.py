"""The whitelisted tools of an MCP server."""

import asyncio
import logging
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from mcp import MCPError, types
from mcp.shared.exceptions import SessionNotFoundError
from yarl import URL

from builder.errors import PlatformError
from builder.spec import parameters, tools
from builder.spec.base import suggestion
from runtime.tools import context as contexts
from runtime.tools.arguments import described
from runtime.tools.context import ToolContext
from runtime.tools.failures import OutcomeUnknown, ToolException
from runtime.tools.http import headers_of
from runtime.tools.mcp.connections import Target, cause_of, connection_to
from runtime.tools.mcp.listing import Listed
from runtime.tools.mcp.transport import NotRun
from runtime.tools.running import Arguments, Tool, as_text

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 10


async def offered(spec: tools.Tool, names: Mapping[str, str], context: ToolContext) -> tuple[list[Tool], str]:
    """The tools, and why any are missing. `names` holds the server's name for each name that the model sees."""
    try:
        target = await target_of(spec, context)
        listed = await listing_of(target, min(spec.timeout_ms / 1000, PATIENCE_SECONDS))
        found = {name: theirs for name, theirs in names.items() if theirs in listed}
        for argument in spec.bind:  # Were it misspelt, the model would choose the value that was to be bound.
            if found and not any(listed[theirs].takes(argument) for theirs in found.values()):
                raise ToolException(f'{target.label} has no whitelisted tool that takes the bound "{argument}".')
        ready = [tool_of(name, theirs, listed[theirs], spec, target) for name, theirs in found.items()]
        missing = [theirs for theirs in names.values() if theirs not in listed]
        trouble = " ".join(f'{target.label} has no tool "{each}". {suggestion(each, listed)}' for each in missing)
    except PlatformError as error:
        ready, trouble = [], str(error)
    if trouble := context.redacted(trouble):
        log.warning("%s", trouble)
    return ready, trouble


async def target_of(spec: tools.Tool, context: ToolContext) -> Target:
    assert spec.mcp
    if not (url := spec.mcp.url):
        return Target(context.resources, spec.mcp.server)
    headers = tuple((await headers_of(spec.mcp.headers, {}, context)).items())
    private = await context.resources.may_reach_privately(url)
    return Target(context.resources, str(URL(url).origin()), url, headers, private, once=not spec.reads)


async def listing_of(target: Target, seconds: float) -> dict[str, Listed]:
    """The seconds count from when the connection began to open, so a server that hangs does not delay every turn."""
    connection = connection_to(target)
    try:
        async with asyncio.timeout(connection.begun + seconds - time.monotonic()):
            await connection.ready()
    except TimeoutError:
        raise ToolException(f"{target.label} did not answer within {seconds:g} s.") from None
    return connection.tools


def tool_of(name: str, theirs: str, listed: Listed, spec: tools.Tool, target: Target) -> Tool:
    spec = spec.model_copy(update={"bind": {key: path for key, path in spec.bind.items() if listed.takes(key)}})
    run = partial(call, target, theirs)
    if listed.is_checkable:
        return described(name, listed.description, listed.schema, spec, run)
    return Tool(name, listed.description, parameters.without(listed.schema, list(spec.bind)), spec, lambda _: None, run)


async def call(target: Target, name: str, arguments: Arguments, *, is_repeat: bool = False) -> str:
    connection = connection_to(target)
    meta: Any = {"idempotency_key": contexts.current().idempotency_key}
    try:
        async with connection.calling() as client:
            result = await client.call_tool(name, arguments, meta=meta)
    except MCPError as error:
        is_forgotten = isinstance(error, SessionNotFoundError)
        if is_forgotten or error.__cause__:
            connection.retire()
        if is_forgotten and not is_repeat:  # The server has restarted, and ran nothing.
            return await call(target, name, arguments, is_repeat=True)
        is_refused = error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)
        failure = ToolException if is_forgotten or is_refused or isinstance(error.__cause__, NotRun) else OutcomeUnknown
        raise failure(f"{target.label} failed: {cause_of(error)}.") from None
    text = "\n".join(map(text_of, result.content))
    if not text and result.structured_content is not None:
        text = as_text(result.structured_content)
    if result.is_error:
        raise ToolException(text or "The tool failed, and gave no reason.")
    return text or "Done."


def text_of(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[Left out: {block.type} content, which is not text.]"
