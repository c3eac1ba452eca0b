"""Finding conversations by what was said in them."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, Replace

from runtime.console import fulltext
from runtime.console.indexing import decode_said
from runtime.console.words import Term, words_of
from runtime.models import Conversation, Stretch, Turn

FEW = 1_000
BEFORE, SHOWN = 8, 32
"""The words of an excerpt."""


class Excerpt(NamedTuple):
    turn_number: int
    pieces: list[tuple[str, bool]]
    """Each with whether it was searched for."""


def narrow(conversations: QuerySet[Conversation], terms: list[Term]) -> QuerySet[Conversation]:
    """Few matches are fetched one by one. Among many, going through the list soon fills a page."""
    if not terms:
        return conversations.none()
    some = Stretch.objects.filter(pk__in=fulltext.matching(terms, FEW))
    if len(found := list(some.values_list("conversation_id", flat=True))) < FEW:
        return conversations.filter(pk__in=found)
    # With the sum SQLite tests a conversation's stretches against the matches, not every match against it.
    own = Stretch.objects.filter(conversation=OuterRef("pk")).alias(key=F("id") + 0)
    return conversations.filter(Exists(own.filter(key__in=fulltext.matching(terms))))


def excerpts(conversations: Sequence[Conversation], terms: list[Term]) -> dict[str, Excerpt]:
    """For each conversation, the turn that has most of the terms, in the first stretch that has them all."""
    space, text = Value(" "), TextField()
    spaced = Concat(space, Replace("words", Value("\n"), space, output_field=text), space, output_field=text)
    having = Stretch.objects.filter(conversation__in=conversations).alias(spaced=spaced)
    having = having.filter(*(Q(spaced__contains=term.spaced) for term in terms))
    places = []
    for stretch in Stretch.objects.filter(
        pk__in=having.values("conversation").annotate(first=Min("id")).values("first")
    ):
        scores = [sum(term.is_in(line) for term in terms) for line in stretch.words.split("\n")]
        places.append(Q(conversation=stretch.conversation_id, number=stretch.first_turn + scores.index(max(scores))))
    turns = Turn.objects.filter(reduce(or_, places)) if places else Turn.objects.none()
    found = turns.order_by().values_list("conversation_id", "number", "data")
    return {key: Excerpt(number, pieces) for key, number, data in found if (pieces := pieces_of(data, terms))}


def pieces_of(data: str, terms: list[Term]) -> list[tuple[str, bool]]:
    """Empty if only the user's name matched."""
    said = decode_said(data)
    texts = [(text, words_of(text)) for text in (said.input, said.text)]
    text, words = max(texts, key=lambda each: sum(term.is_in(each[1]) for term in terms))
    if not any(term.is_in(words) for term in terms):
        return []
    wanted = [Term(word, quoted=not term.is_prefix) for term in terms for word in term.words.split()]
    chunks = re.findall(r"\S{1,60}", around(text, terms))

    def is_wanted(chunk: str) -> bool:
        return any(term.is_in(words_of(chunk)) for term in wanted)

    start = max(next((at for at, chunk in enumerate(chunks) if is_wanted(chunk)), 0) - BEFORE, 0)
    shown = [(chunk, is_wanted(chunk)) for chunk in chunks[start : start + SHOWN]]
    return [("…", False)] * (start > 0) + shown + [("…", False)] * (start + SHOWN < len(chunks))


def around(text: str, terms: list[Term], size: int = 2_000) -> str:
    """The first part of a long text that has one of the terms."""
    parts = (text[start : start + size] for start in range(0, len(text), size - 200))
    return next((part for part in parts if any(term.is_in(words_of(part)) for term in terms)), text[:size])
