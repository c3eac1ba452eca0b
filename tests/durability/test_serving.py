import socket
import subprocess
import sys

import pytest
from django.db import OperationalError

from agentplatform import supervisor
from agentplatform.management.commands.serve import listen
from builder import limits, workers
from tests.support.servers import eventually


def test_a_worker_that_dies_while_the_database_fails_is_replaced(monkeypatch):
    def fail():
        raise OperationalError("disk I/O error")

    def start(command, popen=subprocess.Popen, **options):
        started.append(popen(["cat"], **options))
        return started[-1]

    started = []
    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(workers, "note_gone", lambda: started and fail())
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0)
    with supervisor.worker_running():
        started[0].kill()
        eventually(lambda: len(started) == 2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can")
def test_a_client_that_reads_nothing_is_disconnected(monkeypatch):
    monkeypatch.setattr(limits, "UNREAD_SECONDS", 1)
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        accepted.settimeout(20)
        with pytest.raises(TimeoutError, match="Connection timed out"):
            accepted.sendall(bytes(50_000_000))
