"""Asks the process that holds the local model. It starts on first use, and holds no GIL that a chat waits for."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from runtime.providers.failures import ModelFailure

THREADS = min(max((os.cpu_count() or 1) // 2, 1), 4)
one_at_a_time = ThreadPoolExecutor(1, "embedding")


@cache
def process() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "runtime.knowledge.embedding.encoder"]
    variables = {"OPENBLAS_NUM_THREADS": str(THREADS), "TOKENIZERS_PARALLELISM": "false", **os.environ}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)


def embed(model: str, texts: list[str], seconds: float | None) -> list[list[float]]:
    """Raises `ModelFailure`."""
    future = one_at_a_time.submit(exchange, json.dumps([model, texts]).encode())
    try:
        answer: str | list[list[float]] = json.loads(future.result(seconds))
    except TimeoutError:
        future.cancel()
        raise ModelFailure(f"it was not ready within {seconds} seconds") from None
    if isinstance(answer, str):
        raise ModelFailure(answer)
    return answer


def exchange(request: bytes) -> bytes:
    encoder = process()
    assert encoder.stdin and encoder.stdout
    with suppress(BrokenPipeError):
        encoder.stdin.write(request + b"\n")
        encoder.stdin.flush()
    if (answer := encoder.stdout.readline()).endswith(b"\n"):
        return answer
    process.cache_clear()
    raise ModelFailure(f"its process ended with status {encoder.wait()}", temporary=True)
