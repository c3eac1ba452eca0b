"""Asks the process that holds the local model. It starts on first use, and holds no GIL that a chat waits for."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from builder import limits
from runtime.providers.failures import ModelFailure

THREADS = min(max((os.cpu_count() or 1) // 2, 1), 4)
one_at_a_time = ThreadPoolExecutor(1, "embedding")


@cache
def process(is_query: bool) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "runtime.knowledge.embedding.encoder"]
    variables = {"OPENBLAS_NUM_THREADS": str(THREADS), "TOKENIZERS_PARALLELISM": "false", **os.environ}
    encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
    if not is_query:  # Not the whole indexer: chats would wait for it whenever it holds the database.
        os.setpriority(os.PRIO_PROCESS, encoder.pid, os.getpriority(os.PRIO_PROCESS, 0) + 10)
    return encoder


def embed(model: str, texts: list[str], is_query: bool) -> list[list[float]]:
    """Raises `ModelFailure`. Indexing may have to wait for a download, which takes as long as it takes."""
    seconds = limits.MODEL_LOADING_SECONDS if is_query else None
    future = one_at_a_time.submit(exchange, json.dumps([model, texts]).encode(), is_query)
    try:
        answer: str | list[list[float]] = json.loads(future.result(seconds))
    except TimeoutError:
        future.cancel()
        raise ModelFailure(f"it was not ready within {seconds} seconds") from None
    if isinstance(answer, str):
        raise ModelFailure(answer)
    return answer


def exchange(request: bytes, is_query: bool) -> bytes:
    encoder = process(is_query)
    assert encoder.stdin and encoder.stdout
    with suppress(BrokenPipeError):
        encoder.stdin.write(request + b"\n")
        encoder.stdin.flush()
    if (answer := encoder.stdout.readline()).endswith(b"\n"):
        return answer
    process.cache_clear()
    raise ModelFailure(f"its process ended with status {encoder.wait()}", temporary=True)
