"""An MCP server built with the official SDK. Run as a script, it speaks over its standard streams."""

import json
import os
from types import SimpleNamespace

import anyio
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

LONG_NAME = "crm." + "x" * 80


class Address(BaseModel):
    city: str


def make_server():
    server, arrived = MCPServer("crm", log_level="WARNING"), []

    @server.tool()
    def find_customer(name: str) -> str:
        """Find a customer by name."""
        if name == "nobody":
            raise ToolError("No such customer")
        return f"{name} is customer 7"

    @server.tool()
    def move(customer: str, to: Address) -> str:
        return f"{customer} lives in {to.city}"

    @server.tool()
    def delete_everything() -> str:
        return "gone"

    @server.tool()
    def header(name: str, context: Context) -> str:
        return context.request_context.request.headers[name].encode("latin-1").decode()

    @server.tool()
    async def meet(party: int) -> str:
        arrived.append(True)
        while len(arrived) < party:  # noqa: ASYNC110
            await anyio.sleep(0.01)
        return "met"

    @server.tool(structured_output=False)
    def photo():
        return ["Ann", types.ImageContent(data="AAAA", mime_type="image/png")]

    @server.tool()
    def process() -> str:
        return json.dumps({"pid": os.getpid(), "environment": dict(os.environ)})

    for name in ("crm.search", "crm_search", LONG_NAME):
        server.add_tool(answering(name), name=name)
    return server


def answering(text):
    return lambda: text


class Crm:
    """An ASGI application that records its requests. An `old` one knows only the handshake and sessions."""

    def __init__(self, *, old):
        self.old, self.application = old, make_server().streamable_http_app()
        self.requests, self.forgotten, self.status_for = [], set(), lambda request: None

    def sent(self, method):
        return [request for request in self.requests if request.method == method]

    def restart(self):
        self.forgotten |= {request.session for request in self.requests if request.session}

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.application(scope, receive, send)
        headers, messages = dict(scope["headers"]), [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())
        body = json.loads(b"".join(message["body"] for message in messages) or "{}")
        request = SimpleNamespace(method=body.get("method", scope["method"]), params=body.get("params"))
        request.session = headers.get(b"mcp-session-id")
        self.requests.append(request)
        if request.session in self.forgotten:
            scope["headers"] = list((headers | {b"mcp-session-id": b"0" * 32}).items())
        if status := self.status_for(request) or (self.old and request.method == "server/discover" and 400):
            # 200 is an answer that breaks off.
            length = b"9" if status == 200 else b"0"
            head = [(b"content-type", b"application/json"), (b"content-length", length)]
            await send({"type": "http.response.start", "status": status, "headers": head})
            return await send({"type": "http.response.body", "more_body": status == 200})

        async def replay():
            return messages.pop(0) if messages else await receive()

        return await self.application(scope, replay, send)


if __name__ == "__main__":
    make_server().run()
