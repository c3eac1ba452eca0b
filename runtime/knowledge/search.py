"""What an agent gets for a query. NumPy is imported by the first search."""

import logging
from collections import defaultdict
from contextlib import suppress
from typing import Literal, NamedTuple

from builder import limits
from builder.errors import PlatformError
from runtime.knowledge.models import KnowledgeBase, Passage
lazy from runtime.knowledge.embedding import vectors
lazy from runtime.knowledge.index import Array, Index, Stale, index_of
lazy from runtime.knowledge.terms import terms_of

log = logging.getLogger(__name__)
Returns = Literal["chunks", "documents"]


class Hit(NamedTuple):
    title: str
    content: str
    score: float
    url: str
    """Empty unless it came from the web."""
    document: int


class Found(NamedTuple):
    hits: list[Hit]
    notice: str
    """Why the search went by keywords, if the base should have more."""


def search(workspace_id: int, base: str, query: str, k: int, returns: Returns) -> list[Hit]:
    """The best `k` passages or documents, best first. It blocks. Raises `NotFound` if there is no such base."""
    hits, notice = find(workspace_id, base, query, k, returns)
    if notice:
        log.warning("%s", notice)
    return hits


def find(workspace_id: int, name: str, query: str, k: int, returns: Returns) -> Found:
    if not 1 <= k <= limits.SEARCH_RESULTS:
        raise PlatformError(f"k must be from 1 to {limits.SEARCH_RESULTS}.")
    query, recheck = query.strip()[: limits.QUERY_CHARACTERS].encode(errors="replace").decode(), False
    while True:
        base = KnowledgeBase.named(workspace_id, name)
        with suppress(Stale):
            return look_up(base, index_of(base, recheck=recheck), query, k, returns)
        recheck = True


def look_up(base: KnowledgeBase, index: Index, query: str, k: int, returns: Returns) -> Found:
    vector, notice = None, base.notice
    if not query or not len(index.entries):
        return Found([], notice)
    if index.has_vectors:
        try:
            vector = vectors.of_query(base, query)
        except vectors.Unavailable as failure:
            notice = failure.message
    scores = index.scores(terms_of(query), vector)
    chosen = best(index.entries[:, 0 if returns == "chunks" else 2], scores, k) if scores.any() else []
    return Found(hits_of({int(index.entries[at, 0]): float(scores[at]) for at in chosen}, returns), notice)


def best(owners: Array, scores: Array, k: int) -> list[int]:
    """The places of the highest scores, one for each of `k` owners."""
    chosen: list[int] = []
    left = scores.copy()
    while len(chosen) < k and left[top := int(left.argmax())] >= 0:
        chosen.append(top)
        left[owners == owners[top]] = -1
    return chosen


def hits_of(scores: dict[int, float], returns: Returns) -> list[Hit]:
    """From passages' ids. One query, so that a document is never half old and half new."""
    via, parts = "id" if returns == "chunks" else "edition__passages", defaultdict(list)
    live = Passage.objects.filter(**{f"{via}__in": scores}, edition__is_live=True, edition__document__isnull=False)
    about = ("edition__document__title", "edition__document__url", "edition__document_id")
    for passage_id, *row in live.order_by("id").values_list(via, "text", "repeated", *about):
        parts[passage_id].append(row)
    if len(parts) < len(scores):
        raise Stale
    hits = []
    for passage_id, score in scores.items():
        (first, _, title, url, document), *rest = parts[passage_id]
        content = first + "".join(text[repeated:] for text, repeated, *_ in rest)
        hits.append(Hit(title, content.strip(), round(score, 4), url, document))
    return hits
