"""Real servers on loopback."""

import asyncio
import contextlib
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx
import uvicorn
lazy import psycopg

lazy from runtime import outbound
lazy from tests.support import services


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class ScriptedModel:
    """model_server.py, whose docstring lists the directives that a message can hold."""

    KEY = "sk-scripted-0123456789"

    def __init__(self):
        command = [sys.executable, Path(__file__).with_name("model_server.py"), "--port=0", "--words=5"]
        self.process = subprocess.Popen([*command, f"--key={self.KEY}"], stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        self.origin = self.url.removesuffix("/v1")
        self.http = httpx.Client(base_url=self.origin, trust_env=False)

    def requests(self):
        """The bodies of the chat requests so far."""
        return [entry["body"] for entry in self.http.get("/_log").json() if entry["path"] == "/v1/chat/completions"]

    def forget(self):
        self.http.delete("/_log")

    def stop(self):
        self.process.kill()
        self.process.communicate()


@contextlib.contextmanager
def serving(application, **options):
    """Run an ASGI application in a thread of this process, and give its address."""
    config = uvicorn.Config(application, port=free_port(), log_config=None, timeout_graceful_shutdown=2, **options)
    server = uvicorn.Server(config)

    async def serve():
        await server.serve()
        await outbound.close()

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    eventually(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{config.port}"
    finally:
        server.should_exit = True
        thread.join()


class Installation:
    """A home of its own, used through the real command line. On PostgreSQL, also a database and a queue."""

    def __init__(self, home, **variables):
        self.home = home
        self.env = os.environ | {"AGENTPLATFORM_HOME": str(home)} | variables
        if "TEST_DATABASE_URL" in os.environ and "DATABASE_URL" not in variables:
            self.env["DATABASE_URL"] = services.new_database(os.environ["TEST_DATABASE_URL"])
            self.env["REDIS_URL"] = services.new_redis(os.environ["TEST_REDIS_URL"])
        self.process = None

    def run(self, *arguments, stdin="", check=True):
        command = [sys.executable, "-m", "agentplatform", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True, timeout=120)
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def serve(self, *arguments, port=None):
        """Start `serve` and wait until it says that it is ready."""
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home.with_suffix(".log")
        command = [sys.executable, "-m", "agentplatform", "serve", f"--port={self.port}", *arguments]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, start_new_session=True)
        eventually(lambda: "Ctrl-C" in self.log.read_text() or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.log.read_text()

    def sql(self, statement):
        """Run it on the installation's database, and return its rows."""
        url = self.env.get("DATABASE_URL") or f"sqlite:///{self.home}/db.sqlite3"
        file = url.removeprefix("sqlite:///")
        database = psycopg.connect(url) if url.startswith("postgres") else sqlite3.connect(file, timeout=20)
        with contextlib.closing(database), database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

    @property
    def sign_in_link(self):
        found = re.search(r"http\S+/sign-in/\S+", self.log.read_text())
        return found and found[0]

    def stop(self, signal_number=signal.SIGKILL):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal_number)
            self.process.wait(60)
