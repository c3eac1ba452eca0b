"""A base's vectors, from whichever model it names."""

import time

import numpy as np
from numpy.typing import NDArray

from builder import limits
from builder.errors import PlatformError
from runtime.knowledge.embedding import local, remote
from runtime.knowledge.models import KnowledgeBase
from runtime.providers.failures import ModelFailure
from runtime.turns import budgets, store
from runtime.turns.database import free_connection

Vectors = NDArray[np.float32]
PATIENCE = (1, 4, 15)


class Unavailable(PlatformError):
    code = "embeddings_unavailable"
    status = 502


def batch_size(base: KnowledgeBase) -> int:
    return 64 if base.connection else 8


def of_query(base: KnowledgeBase, query: str) -> Vectors | None:
    """None if the model has changed. Raises `Unavailable`."""
    found = embed(base, [query], is_query=True)
    return None if found is None else found[0]


def embed(base: KnowledgeBase, texts: list[str], *, is_query: bool = False) -> Vectors | None:
    """Rows of length 1, or None if they would not belong to `base.epoch`. Raises `Unavailable`."""
    seconds = limits.QUERY_EMBEDDING_SECONDS if is_query else limits.EMBEDDING_SECONDS
    pauses = [] if is_query else list(PATIENCE)
    while True:
        try:
            served_at, rows = ask(base, texts, is_query, seconds)
            break
        except ModelFailure as failure:
            if not (failure.temporary and pauses):
                cause = f"the embedding model {base.model} cannot be used: {failure.message.rstrip('.')}"
                raise Unavailable(f'"{base}" is searched by keywords, because {cause}.') from failure
            time.sleep(max(pauses.pop(0), min(failure.wait, seconds)))
    vectors = np.array(rows, "<f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return vectors if base.accepts(served_at, vectors.shape[1]) else None


def ask(base: KnowledgeBase, texts: list[str], is_query: bool, seconds: float) -> tuple[str, list[list[float]]]:
    if not base.connection:
        free_connection()
        return "", local.embed(base.model, texts, is_query)
    if not (endpoint := store.endpoint(base.workspace_id, base.connection)):
        raise ModelFailure(f'there is no connection "{base.connection}"')
    if cause := budgets.refusal_by(budget := budgets.limits_of_workspace(base.workspace_id)):
        raise ModelFailure(cause)
    free_connection()
    rows, spent = remote.embed(endpoint, base.model, texts, seconds)
    budgets.book([budgets.Account(base.workspace_id)], budget, spent)
    return endpoint.url, rows
