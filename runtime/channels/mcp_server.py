"""Agents as MCP tools. The SDK takes a second to load and much memory, so only a request to `/mcp` imports this."""

import logging
from importlib import metadata
from typing import Any

import msgspec
from django.db import OperationalError
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from builder import limits
from builder.caller import Caller
from builder.errors import NotFound, PlatformError, Unavailable
from runtime.channels import plain
from runtime.channels.exchange import Exchange, explained
from runtime.engine.records import TurnRecord
from runtime.models import Approval
from runtime.turns import admission, conversations, database, permissions, talking
from runtime.turns.tickets import Incoming

logging.getLogger("mcp.server").setLevel(logging.WARNING)  # It announces the start and the end of each request.

VERSION = metadata.version("agentplatform")
INSTRUCTIONS = "Each tool is an agent to talk to. To go on with a conversation, pass the id that its last result gave."
ARGUMENTS = {
    "message": "What to say to the agent.",
    "conversation": "The id from an earlier result, to go on with that conversation. Leave it out to begin one.",
    "approval": "Only to pass on the user's decision: the approval's id. The message is then yes or no.",
    "user": "Your name for the user, when beginning a conversation.",
}
INPUT = {
    "type": "object",
    "properties": {name: {"type": "string", "description": about} for name, about in ARGUMENTS.items()},
    "required": ["message"],
    "additionalProperties": False,
}
SHOWN = ("conversation", "number", "status", "agent", "text", "quick_replies", "approvals", "sources", "outputs")


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    message: str
    conversation: str | None = None
    approval: str | None = None
    user: str | None = None


async def serve(exchange: Exchange, caller: Caller) -> None:
    """Nothing outlives the request, so any process can answer the next one."""
    if exchange.request.content_type != "application/json":  # The SDK would refuse it in bare text.
        cause = "Send JSON, with the header `Content-Type: application/json`."
        raise PlatformError(cause, code="unsupported_media_type", status=415)

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool_for(each) for each in await database.run(plain.agents_for, caller)])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in [each.slug for each in await database.run(plain.agents_for, caller)]:
            raise MCPError(types.INVALID_PARAMS, f'There is no tool "{params.name[:200]}" that this key may use.')
        try:
            return await talk(caller, params.name, msgspec.convert(params.arguments or {}, Arguments))
        except msgspec.ValidationError as error:
            return failure(explained(str(error), Arguments))
        except PlatformError as error:
            return failure(error.message)
        except OperationalError:
            return failure(Unavailable().message)

    server = Server(
        "agentplatform", version=VERSION, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    manager = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=limits.REQUEST_BYTES
    )
    async with manager.run():
        await manager.handle_request(exchange.request.scope, exchange.receive, exchange.send)  # type: ignore[arg-type]


def tool_for(agent: plain.Offered) -> types.Tool:
    about = agent.description or f"Talk to the agent {agent.name}."
    return types.Tool(name=agent.slug, title=agent.name, description=about, input_schema=INPUT)


async def talk(caller: Caller, slug: str, arguments: Arguments) -> types.CallToolResult:
    record = await talking.finished(await talking.submit(lambda: admit(caller, slug, arguments)))
    unseen = await database.run(plain.from_staff, record.conversation, record.number) if arguments.conversation else ""
    text = plain.paragraphs(unseen, record.error.message if record.error else record.text, plain.prompts(record))
    blocks = [types.TextContent(type="text", text=each) for each in (text, next_step(record)) if each]
    shown = msgspec.to_builtins({name: getattr(record, name) for name in SHOWN})
    is_error = record.status in ("failed", "cancelled")
    return types.CallToolResult(content=[*blocks], structured_content=shown, is_error=is_error)


def admit(caller: Caller, slug: str, arguments: Arguments) -> admission.Admitted:
    theirs = permissions.readable(caller).filter(agent__slug=slug)
    if arguments.conversation:
        theirs = theirs.filter(pk=arguments.conversation.replace("\0", ""))
    if arguments.user:
        theirs = theirs.filter(user=arguments.user.replace("\0", ""))
    if arguments.approval:
        # A model writes these arguments, so even a key that could decide for staff does not.
        waiting = Approval.objects.filter(conversation__in=theirs, kind=Approval.Kind.USER)
        if not (approval := waiting.filter(pk=arguments.approval.replace("\0", "")).first()):
            raise NotFound("There is no such approval for the user to decide.")
        if not (decision := plain.decision_in(arguments.message)):
            raise PlatformError("message: must be yes or no, since it decides an approval")
        return admission.decide(caller, approval.pk, decision)
    if not arguments.conversation:
        return conversations.start_with_message(
            caller, slug, arguments.user or None, lambda _: Incoming(arguments.message)
        )
    if not (conversation := theirs.first()):
        raise NotFound("There is no such conversation with this agent. Leave it out to begin one.")
    if plain.decision_in(arguments.message) and conversation.approvals.filter(status="pending", kind="user").exists():
        raise PlatformError("approval: is required to decide. Give the id of the one that the user has answered")
    return admission.admit(caller, conversation.pk, Incoming(arguments.message))


def next_step(record: TurnRecord) -> str:
    """Many clients show their model only the text, so the ids must be in it."""
    steps = [
        f'{plain.described(each)}\nAsk the user. Then call again with approval "{each.id}" and their yes or no.'
        if each.kind == "user"
        else f"{plain.described(each)}\nIt has not run. Ask again once staff have decided."
        for each in record.approvals
    ]
    going_on = f'To go on, pass conversation "{record.conversation}".'
    return plain.paragraphs(*steps, "The conversation has ended." if record.ends_conversation else going_on)


def failure(cause: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=cause)], is_error=True)
