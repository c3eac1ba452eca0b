"""Knowledge bases for tests. They need no network: without a connection, search has keywords alone."""

from runtime.knowledge import documents, indexing
from runtime.knowledge.models import KnowledgeBase


def indexed_base(caller, name, texts, **fields):
    """The base of that name, with these texts indexed under their titles."""
    if not (base := KnowledgeBase.objects.within(caller.workspace_id).filter(name=name).first()):
        base = KnowledgeBase(name=name, **fields)
        base.prepare(caller)
        base.store()
    for title, text in texts.items():
        documents.add_text(caller, base, title, text)
    indexing.finish(base)
    base.refresh_from_db()
    return base
