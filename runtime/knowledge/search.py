"""What an agent gets for a query."""

import re
from typing import Literal, NamedTuple

from runtime.knowledge.models import KnowledgeBase, Passage


class Hit(NamedTuple):
    title: str
    content: str
    score: float
    url: str
    """Empty unless it came from the web."""
    document: int


def search(workspace_id: int, base: str, query: str, k: int, returns: Literal["chunks", "documents"]) -> list[Hit]:
    """The best `k` passages or documents, best first. It blocks. Raises `NotFound` if there is no such base."""
    passages = Passage.objects.filter(document__base=KnowledgeBase.named(workspace_id, base))
    words, hits = set(re.findall(r"\w+", query.lower())), {}
    for each in passages.select_related("document"):
        if score := len(words & set(re.findall(r"\w+", each.text.lower()))):
            hits[each.pk] = Hit(each.document.title, each.text, score, each.document.url, each.document_id)
    return sorted(hits.values(), key=lambda hit: -hit.score)[:k]
