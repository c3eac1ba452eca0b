"""The URL table of the endpoints that run turns. All other requests go on to Django."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable

from django.db import OperationalError

from builder import access
from builder.errors import Crash, NotFound, PlatformError, Unavailable
from runtime.channels import endpoints, updates
from runtime.channels.exchange import Exchange, Receive, Scope, Send
from runtime.channels.openai import endpoints as openai
from runtime.channels.openai.answers import OpenAiExchange
from runtime.turns import overload

log = logging.getLogger(__name__)

Handler = Callable[..., Awaitable[None]]
ROUTES: list[tuple[str, str, Handler]] = [
    ("POST", "/api/v1/conversations/{conversation}/messages/", endpoints.send_message),
    ("POST", "/api/v1/managed/{intent}/{user}/", endpoints.managed_message),
    ("POST", "/api/v1/agents/{slug}/conversations/", endpoints.start_conversation),
    ("POST", "/api/v1/approvals/{id}/", endpoints.decide_approval),
    ("GET", "/api/v1/conversations/{conversation}/turns/{number}/events/", endpoints.turn_events),
    ("GET", "/api/v1/conversations/{conversation}/updates/", updates.conversation_updates),
    ("POST", "/api/v1/conversations/{conversation}/stop/", endpoints.stop_conversation),
    ("POST", "/api/v1/conversations/{conversation}/end/", endpoints.end_conversation),
    ("POST", "/api/v1/managed/{intent}/{user}/end/", endpoints.end_managed),
    ("POST", "/v1/chat/completions", openai.complete_chat),
    ("GET", "/v1/models", openai.list_models),
    ("GET", "/v1/models/{slug}", openai.get_model),
    ("POST", "/mcp", endpoints.mcp),
]
TAKE_MESSAGES = {
    endpoints.send_message,
    endpoints.managed_message,
    endpoints.start_conversation,
    openai.complete_chat,
    endpoints.mcp,
}
WRONG_BASE_URL = {base + path for base in ("", "/api/v1") for path in ("/models", "/chat/completions")}
READ_IN_DJANGO = {endpoints.decide_approval, endpoints.managed_message}
"""A GET of their path is an ordinary request."""


def pattern_of(path: str) -> re.Pattern[str]:
    with_number = path.replace("{number}", "([0-9]{1,9})")
    return re.compile(re.sub(r"\{\w+\}", r"([^/\\0]+)", with_number).rstrip("/") + "/?")


PATTERNS = [(method, pattern_of(path), handler) for method, path, handler in ROUTES]


async def serve(path: str, scope: Scope, receive: Receive, send: Send) -> bool:
    """Answer the request if it is for one of these endpoints. Returns whether it was."""
    is_openai = path.startswith("/v1/") or path in WRONG_BASE_URL
    for method, pattern, handler in PATTERNS:
        if found := pattern.fullmatch(path):
            if handler in READ_IN_DJANGO and scope["method"] == "GET":
                return False
            await answer((OpenAiExchange if is_openai else Exchange)(scope, receive, send), method, handler, found)
            return True
    if is_openai:
        cause = "Of OpenAI's API, this server has only /v1/models and /v1/chat/completions. Its base URL is /v1."
        await OpenAiExchange(scope, receive, send).refuse(NotFound(cause))
    return is_openai


async def answer(exchange: Exchange, method: str, handler: Handler, path: re.Match[str]) -> None:
    try:
        if handler in TAKE_MESSAGES:
            overload.line.check_room()
        check_request(exchange, method)
        await handler(exchange, *path.groups())
    except PlatformError as error:
        await exchange.refuse(error)
    except OperationalError as error:
        log.error("The database failed: %s", error)
        await exchange.refuse(Unavailable())
    except asyncio.CancelledError:  # The server is stopping. A turn that has begun goes on in the next one.
        await exchange.refuse(PlatformError("The server is stopping.", code="stopping", status=503))
    except Exception:
        log.exception("%s %s crashed", method, path.string)
        await exchange.refuse(Crash())


def check_request(exchange: Exchange, method: str) -> None:
    access.check_host(exchange.request)
    if b"%2f" in exchange.scope["raw_path"].lower():  # Decoded, the user "k/end" would end the user "k".
        raise PlatformError("A user or an id in the path must not hold a slash.")
    if exchange.scope["method"] != method:
        exchange.headers.append((b"allow", method.encode()))
        raise PlatformError(f"Use {method} here.", code="method_not_allowed", status=405)
