"""Knowledge bases for tests. They need no network: without a connection, search has keywords alone."""

from runtime.knowledge import documents
from runtime.knowledge.models import KnowledgeBase


def indexed_base(caller, name, texts, **fields):
    """The base of that name, with these texts indexed under their titles."""
    base, _ = KnowledgeBase.objects.get_or_create(workspace_id=caller.workspace_id, name=name, defaults=fields)
    for title, text in texts.items():
        documents.add_text(caller, base, title, text)
    return base
