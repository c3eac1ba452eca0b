"""What the benchmarks share: a scripted model, a fresh installation with default settings, and the load driver."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.servers import Installation

HERE = Path(__file__).parent
AGENT = {"name": "bench", "prompt": "You are a helpful assistant.", "history": 10, "tools": ["calculator"]}


@contextmanager
def scripted_model() -> Iterator[str]:
    """Its base URL."""
    command = [sys.executable, str(HERE.parent / "tests/support/model_server.py"), "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def fresh_installation(**variables: str) -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder, "home"), **variables)
        try:
            yield installation
        finally:
            installation.stop()


def connect(installation: Installation, model_url: str, provider: str = "openai-compatible", key: str = "") -> None:
    where = ["--provider", provider, "--base-url", model_url, "--model", "scripted"]
    installation.run("connection", "set", "main", *where, stdin=key)


@contextmanager
def serving(
    model_url: str, provider: str = "openai-compatible", key: str = "", agent: dict[str, Any] = AGENT
) -> Iterator[tuple[Installation, str]]:
    """A running server with the agent `bench`, and an API key."""
    with fresh_installation() as installation:
        connect(installation, model_url, provider, key)
        installation.run("apply", "-", stdin=json.dumps(agent))
        api_key = installation.run("key", "create").stdout.strip()
        installation.serve()
        yield installation, api_key


def load(installation: Installation, api_key: str, workload: str, users: int = 16, turns: int = 15) -> dict[str, Any]:
    return flawless(figures(driver(installation, api_key), workload, users, turns))


def driver(installation: Installation, api_key: str) -> list[Any]:
    """It counts the CPU of all the server's processes."""
    target = ["agentplatform", f"--port={installation.port}", f"--key={api_key}", f"--pid={installation.process.pid}"]
    return [sys.executable, HERE / "load.py", *target]


def figures(driver: list[Any], workload: str, users: int, turns: int) -> dict[str, Any]:
    command = [*driver, f"--workload={workload}", f"--users={users}", f"--turns={turns}"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def flawless(result: dict[str, Any]) -> dict[str, Any]:
    if result["errors"]:
        sys.exit(f"{result['errors']} users got a wrong reply: {result['first_error']}")
    return result
