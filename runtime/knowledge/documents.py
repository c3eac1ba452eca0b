"""Putting documents into a base, and taking them out."""

from builder.caller import Caller
from runtime.knowledge.models import Document, KnowledgeBase


def add_text(caller: Caller, base: KnowledgeBase, title: str, text: str) -> Document:
    caller.require_builder()
    document = base.documents.create(workspace_id=base.workspace_id, title=title)
    document.passages.create(text=text)
    return document
