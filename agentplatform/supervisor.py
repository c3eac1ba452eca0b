"""Keeps a worker process running beside the web server."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error, connection

from builder import workers

log = logging.getLogger(__name__)
RESTART_SECONDS = 1


class Supervisor(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="supervisor", daemon=True)
        self.stopping = threading.Event()
        self.process = self.spawn()

    def spawn(self) -> subprocess.Popen[bytes]:
        note_gone()
        # -P: a folder that `serve` happens to be started in must not shadow the installed package.
        command = [sys.executable, "-P", "-m", "agentplatform", "worker", "--child"]
        return subprocess.Popen(command, stdin=subprocess.PIPE)

    def run(self) -> None:
        while True:
            status = self.process.wait()
            if self.stopping.wait(RESTART_SECONDS):
                return
            log.error("The worker ended with status %s. Starting another.", status)
            self.process = self.spawn()


def note_gone() -> None:
    """A worker may well have died of a database that is down or full, and another must start all the same."""
    try:
        workers.note_gone()
    except Error as error:
        log.warning("The database failed: %s", error)
    finally:
        connection.close()


@contextmanager
def worker_running() -> Iterator[None]:
    supervisor = Supervisor()
    supervisor.start()
    try:
        yield
    finally:
        supervisor.stopping.set()
        supervisor.process.kill()
        supervisor.join()
        note_gone()
