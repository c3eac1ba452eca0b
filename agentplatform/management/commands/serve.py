import errno
import http.client
import os
import resource
import signal
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection
from uvicorn.supervisors import Multiprocess

from agentplatform import home, signin, supervisor
from agentplatform.management.base import PlatformCommand
from builder import limits, links, workers
from builder.errors import PlatformError

BACKLOG = 4096
MACOS_OPEN_FILES = 10_240
EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Command(PlatformCommand):
    is_watched = False
    help = "Start the web server, the worker and the scheduler."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s; 0.0.0.0 opens it to the network")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument("--workers", type=int, default=1, help="web processes; default: %(default)s")

    def run(self, **options: Any) -> None:
        host, processes = options["host"], options["workers"]
        if processes < 1:
            raise PlatformError("--workers must be at least 1.")
        allow_open_files()
        listener = listen(host, options["port"])
        address = (EVERYWHERE.get(host, host), listener.getsockname()[1])
        if not settings.CONFIGURED_URL:
            adopt(*address, any_name=host not in LOOPBACK)
        config = uvicorn.Config(
            "agentplatform.asgi:application",
            workers=processes,
            backlog=BACKLOG,
            loop="agentplatform.eventloop:Loop",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,  # Longer than proxies and clients keep theirs, or they reuse a closing socket.
            timeout_graceful_shutdown=2,
        )
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Uvicorn raises the signal again once it has stopped.
        with supervisor.worker_running(), suppress(KeyboardInterrupt):
            threading.Thread(target=announce, args=[*address, signin.link()], daemon=True).start()
            connection.close()  # Back to the pool.
            Multiprocess(config, [listener]).run() if processes > 1 else uvicorn.Server(config).run([listener])


def allow_open_files() -> None:
    """A live stream takes two, and the usual soft limit is 1,024. macOS reports a hard limit that it does not grant."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, max(soft, MACOS_OPEN_FILES)):
        with suppress(ValueError, OSError):
            return resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return None


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OverflowError:
        raise PlatformError("--port must be from 0 to 65535.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = f"Port {port} is in use. Stop the program that has it, or choose another: --port {port + 1}"
            raise PlatformError(f"{cause}, or `make run PORT={port + 1}`.") from None
        raise PlatformError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    if sys.platform == "linux":  # Or a client that stops reading would hold its answer in memory for ever.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * limits.UNREAD_SECONDS)
    return listener


def adopt(host: str, port: int, *, any_name: bool) -> None:
    """With no public address set, links lead here: this process's, its children's and later commands'."""
    settings.PUBLIC_URL = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    settings.CSRF_TRUSTED_ORIGINS = [settings.PUBLIC_URL]
    home.write_privately(settings.ADDRESS_FILE, settings.PUBLIC_URL)
    if any_name:  # The network may know this machine by any name, and no link is built from a request's.
        settings.ALLOWED_HOSTS.append(os.environ.setdefault("AGENTPLATFORM_HOSTS", "*"))


def announce(host: str, port: int, sign_in_link: str | None) -> None:
    while not (workers.is_alive() and is_healthy(host, port)):  # Django would log each early 503 as an error.
        time.sleep(0.05)
    connection.close()
    way_in = "Sign in with this one-time link:" if sign_in_link else "Sign in at:"
    print(f"agentplatform is running. {way_in}\n\n    {sign_in_link or links.absolute('/admin/')}\n")
    print(f"Its data is in {settings.HOME}. Press Ctrl-C to stop.", flush=True)


def is_healthy(host: str, port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection(host, port)) as client:
        client.request("GET", "/healthz", headers={"Host": "localhost"})
        return client.getresponse().status == 200
    return False
