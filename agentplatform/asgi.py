import gc
import importlib
import os
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application

from agentplatform.assets import static_files
from builder import limits
from builder.errors import PlatformError, TooLarge

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentplatform.settings")
django_application: Any = get_asgi_application()
assets: Any = static_files()

from agentplatform.health import healthz  # noqa: E402  # These need Django set up.
from runtime.channels import http  # noqa: E402
from runtime.channels.exchange import Exchange  # noqa: E402
from runtime.turns import keeper  # noqa: E402

FORM_BYTES = 100_000


def warm_up() -> None:
    """Load what the first message would otherwise wait for, and keep all of it out of the collector's rounds."""
    importlib.import_module("runtime.engine.steps.llm")
    importlib.import_module("builder.spec.sandbox")
    importlib.import_module(settings.ROOT_URLCONF)
    gc.freeze()
    gc.set_threshold(10_000)


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if scope["type"] == "lifespan":
        await receive()
        warm_up()
        async with keeper.keeping(resume=True):
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})
        return
    # A proxy may pass the public address's path prefix on, or take it off.
    path = scope["path"][len(settings.PREFIX) :] if scope["path"].startswith(f"{settings.PREFIX}/") else scope["path"]
    scope["path"] = settings.PREFIX + path
    if "\0" in path or b"%00" in scope["query_string"]:  # PostgreSQL could not even look for it.
        await Exchange(scope, receive, send).refuse(PlatformError("An address must not hold a NUL character."))
    elif path == "/healthz":
        await healthz(Exchange(scope, receive, send))
    elif path.startswith("/static/"):
        await assets(scope, receive, send)
    elif not await http.serve(path, scope, receive, send):
        try:
            await django_application(scope, bounded(scope, receive), send)
        except TooLarge as error:
            await Exchange(scope, receive, send).refuse(error)


def bounded(scope: dict[str, Any], receive: Any) -> Any:
    """Django would write a body of any size to disk before it looks at the request."""
    announced, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0

    async def counting() -> Any:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if max(announced, received) > limits.UPLOAD_BYTES + FORM_BYTES:
            raise TooLarge(f"A file may be at most {limits.UPLOAD_BYTES // 10**6} MB.")
        return message

    return counting
