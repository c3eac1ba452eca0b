import asyncio
import collections
import json
from types import SimpleNamespace

from starlette.requests import Request
from starlette.responses import JSONResponse, StreamingResponse

from tests.support import model_server


class Trouble(Exception):
    """Its argument is a key of the vendor's `ERRORS`."""


class Malformed(Exception):
    """The real service would refuse this request."""


def require(condition, rule):
    if not condition:
        raise Malformed(rule)


def sse(data, event=""):
    return (f"event: {event}\n" if event else "") + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


class Stand:
    """One server, at which the vendors take turns."""

    async def __call__(self, scope, receive, send):
        await self.vendor(scope, receive, send)


class Vendor:
    """An ASGI application. A subclass gives the routes, checks a request, and writes the frames of an answer."""

    PROVIDER = MODEL = PATH = ""
    OPTIONS = {}
    MODELS = []
    """The chat models among those that it lists."""
    ERRORS = {}
    """Status and body for key, quota, busy, model, window and temperature."""
    PRICE = None
    """What `MODEL` charges for the usage below, in dollars."""
    PROMPT_TOKENS, COMPLETION_TOKENS = 1000, 100
    CONTENT_TYPE = "text/event-stream"

    key = "key-0123456789"

    def __init__(self, origin):
        self.origin, self.url = origin, origin + self.PATH
        self.requests = []
        """The bodies of the chat requests."""
        self.headers = []
        self.troubles = []
        """The errors to give the next chat requests."""
        self.window = float("inf")
        """The characters that its messages may have."""
        self.takes_temperature = True
        self.thinks = False

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.headers.append(request.headers)
        try:
            if route := self.routes().get(f"{request.method} {request.url.path}"):
                response = await route(request)
            else:
                response = JSONResponse({"error": {"message": f"no such path: {request.url.path}"}}, 404)
        except Trouble as trouble:
            status, body = self.ERRORS[trouble.args[0]]
            response = JSONResponse(body, status)
        except (Malformed, model_server.Refusal) as rule:
            response = JSONResponse({"error": {"message": f"Malformed: {getattr(rule, 'body', rule)}"}}, 400)
        await response(scope, receive, send)

    def authorize(self, request):
        if request.headers.get("authorization") != f"Bearer {self.key}":
            raise Trouble("key")

    def listing(self, body):
        async def route(request):
            self.authorize(request)
            return JSONResponse(body)

        return route

    def temperature(self, body):
        return body.get("temperature")

    def serves(self, model):
        return model in self.MODELS

    async def chat(self, request):
        self.authorize(request)
        require(request.headers["content-type"] == "application/json", "the body must be JSON")
        self.requests.append(body := await request.json())
        if not self.serves(body["model"]):
            raise Trouble("model")
        if self.troubles:
            raise Trouble(self.troubles.pop(0))
        if self.temperature(body) is not None and not self.takes_temperature:
            raise Trouble("temperature")
        common = {"model": body["model"], "messages": self.checked_messages(body)}
        model_server.check(common)
        if sum(len(model_server.text_of(message)) for message in common["messages"]) > self.window:
            raise Trouble("window")
        reply = model_server.plan(common, SimpleNamespace(words=5, delay_ms=0), collections.Counter())
        return StreamingResponse(self.paced(self.frames(body, reply), reply), media_type=self.CONTENT_TYPE)

    async def paced(self, frames, reply):
        """After `[[cut]]` the response ends in good order, so only its content shows that something is missing."""
        if "cut" in reply.flags or "break" in reply.flags:
            frames = frames[: len(frames) // 2] + [self.BREAK] * ("break" in reply.flags)
        if "hang" in reply.flags:
            await asyncio.Event().wait()
        for frame in frames if reply.delay else ["".join(frames)]:
            yield frame
            await asyncio.sleep(reply.delay)
