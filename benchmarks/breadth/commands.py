"""Times every command, as a process of its own."""

import json
import re
import resource
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from agentplatform.cli import COMMANDS
from benchmarks import harness
from tests.support.servers import Installation

TESTED = harness.AGENT | {"tests": [{"say": "Hello", "expect": {"contains": "w1"}}]}
LINES = [
    "connection test main", "secret set shop", "key create", "key list", "user list", "user invite", "export desk",
    "apply -", "diff -", "evaluate bench", "rollback desk", "promote desk", "chat bench",
    "knowledge add handbook {note}", "knowledge search handbook refund", "examples --workspace examples",
    "rotate-key", "backup {backup}",
]  # fmt: skip


def measure(action: Callable[[], Any]) -> dict[str, float]:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = cpu(), time.perf_counter()
    action()
    return {"cpu": 1000 * (cpu() - before[0]), "wall": 1000 * (time.perf_counter() - before[1])}


def time_commands(installation: Installation, only: str) -> Iterator[tuple[str, Any]]:
    def serve() -> None:
        installation.serve()
        installation.stop(signal.SIGINT)

    with tempfile.TemporaryDirectory() as folder, harness.fresh_installation() as empty:
        files = {"note": Path(folder, "note.txt"), "backup": Path(folder, "backup.zip")}
        files["note"].write_text(f"Refunds take {time.time()} days.")
        stdin = json.dumps(TESTED | {"description": folder})  # It serves as a secret and a message too.
        actions = {line: partial(installation.run, *line.format(**files).split(), stdin=stdin) for line in LINES}
        actions |= {"restore {backup}": partial(empty.run, "restore", files["backup"]), "serve": serve}
        for line, action in actions.items():
            if re.search(only, name := f"agentplatform {line}"):
                yield name, measure(action)
    for command in COMMANDS.keys() - {line.split()[0] for line in actions}:
        yield f"agentplatform {command}", "no arguments are given for it"
