import asyncio
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from django.db import OperationalError

from agentplatform import eventloop, supervisor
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


def test_waiting_connections_are_accepted_together_and_send_without_delay():
    class Noting(asyncio.Protocol):
        def connection_made(self, transport):
            accepted.append(transport.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
            transport.close()

    async def ten_rounds(listener):
        async with await asyncio.get_running_loop().create_server(Noting, sock=listener):
            for _ in range(10):
                await asyncio.sleep(0)

    accepted = []
    with listen("127.0.0.1", 0) as listener, ExitStack() as clients:
        for _ in range(50):
            clients.enter_context(socket.create_connection(listener.getsockname()))
        asyncio.run(ten_rounds(listener), loop_factory=eventloop.Loop)
    assert (len(accepted), all(accepted)) == (50, True)
