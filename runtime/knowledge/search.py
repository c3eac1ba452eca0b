"""What an agent gets for a query. NumPy is imported by the first search."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from builder import limits
from builder.errors import PlatformError
from runtime.knowledge.models import KnowledgeBase, Passage

if TYPE_CHECKING:
    from runtime.knowledge.index import Array, Index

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
    from runtime.knowledge.index import Stale, index_of

    if not 1 <= k <= limits.SEARCH_RESULTS:
        raise PlatformError(f"k must be from 1 to {limits.SEARCH_RESULTS}.")
    query, recheck = query.strip()[: limits.QUERY_CHARACTERS].encode(errors="replace").decode(), False
    while True:
        base = KnowledgeBase.named(workspace_id, name)
        with suppress(Stale):
            return look_up(base, index_of(base, recheck=recheck), query, k, returns)
        recheck = True


def look_up(base: KnowledgeBase, index: "Index", query: str, k: int, returns: Returns) -> Found:
    from runtime.knowledge.embedding import vectors
    from runtime.knowledge.terms import terms_of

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
    return Found([hit(int(index.entries[at, 0]), float(scores[at]), returns) for at in chosen], notice)


def best(owners: "Array", scores: "Array", k: int) -> list[int]:
    """The places of the highest scores, one for each of `k` owners."""
    chosen: list[int] = []
    left = scores.copy()
    while len(chosen) < k and left[top := int(left.argmax())] >= 0:
        chosen.append(top)
        left[owners == owners[top]] = -1
    return chosen


def hit(passage_id: int, score: float, returns: Returns) -> Hit:
    from runtime.knowledge.index import Stale

    live = Passage.objects.filter(edition__is_live=True, edition__document__isnull=False).order_by("id")
    wanted = live.filter(pk=passage_id) if returns == "chunks" else live.filter(edition__passages=passage_id)
    about = ("edition__document__title", "edition__document__url", "edition__document_id")
    if not (rows := list(wanted.values_list("text", "repeated", *about))):
        raise Stale
    first, _, title, url, document = rows[0]
    content = first + "".join(text[repeated:] for text, repeated, *_ in rows[1:])
    return Hit(title, content.strip(), round(score, 4), url, document)
