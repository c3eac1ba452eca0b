"""`/healthz`. It bypasses Django, whose way there and back takes many rounds of an event loop that may be busy."""

from concurrent.futures import ThreadPoolExecutor

from django.db import Error

from builder import access, workers
from builder.errors import PlatformError
from runtime.channels.exchange import Exchange
from runtime.turns import database

pool = ThreadPoolExecutor(4, "health")


async def healthz(exchange: Exchange) -> None:
    try:
        access.check_host(exchange.request)
        if not await database.run_aside(workers.is_alive, pool=pool):
            raise not_ready("The worker is not running.")
    except PlatformError as error:
        await exchange.refuse(error)
    except Error:
        await exchange.refuse(not_ready("The database cannot be reached."))
    else:
        await exchange.answer(200, {"status": "ok"})


def not_ready(cause: str) -> PlatformError:
    return PlatformError(cause, code="not_ready", status=503)
