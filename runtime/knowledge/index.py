"""A base's terms and vectors in this process's memory, where NumPy scores all passages at once.

The database only stores them, so search is the same on every database, and no base's words weigh on another's.
A large base may leave its vectors to `pgvector`.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from django.db.models import BinaryField, Value
from numpy.typing import NDArray

from builder import limits
from runtime.knowledge import pgvector
from runtime.knowledge.models import KnowledgeBase, Passage
from runtime.knowledge.terms import COUNT_BITS, MOST

SEGMENT = 2 ** (16 - COUNT_BITS)
SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b.
KEYWORD_SHARE = 0.6
LEAST_SPREAD = 0.03
POSTINGS_A_QUERY = 400_000
SAMPLE = 100

Array = NDArray[Any]
Entry = tuple[int, int, int]
"""A passage's id, epoch and document."""


class Stale(Exception):
    """Passages were replaced or deleted in the middle of a search."""


class Segment:
    """Passages with neighbouring ids. It never changes: a change to one of them makes a new segment."""

    def __init__(self, base: KnowledgeBase, entries: list[Entry], with_vectors: bool) -> None:
        self.entries = np.array(entries)
        column: Any = "vector" if with_vectors else Value(b"", BinaryField())
        stored = Passage.objects.filter(pk__in=self.entries[:, 0].tolist()).order_by("id")
        if len(rows := list(stored.values_list("terms", "epoch", column))) < len(entries):
            raise Stale
        vectors = {at: vector for at, (_, epoch, vector) in enumerate(rows) if epoch == base.epoch and vector}
        self.embedded = np.array(list(vectors), np.intp)
        self.vectors = np.frombuffer(b"".join(vectors.values()), "<f4").reshape(len(vectors), -1 if vectors else 0)

        terms = np.frombuffer(b"".join(row[0] for row in rows), "<u4")
        self.lengths = np.array([len(row[0]) // 4 for row in rows])
        pairs = np.empty((len(terms), 2), "<u4")
        pairs[:, 0] = np.repeat(np.arange(len(rows), dtype="<u4") << COUNT_BITS, self.lengths) | terms & MOST
        pairs[:, 1] = terms >> COUNT_BITS
        pairs.view("<u8").ravel().sort()
        self.postings, hashes = pairs[:, 0].astype(np.uint16), pairs[:, 1]  # A passage's place and a count, by term.
        starts = np.flatnonzero(np.append(len(hashes) > 0, hashes[1:] != hashes[:-1]))
        self.terms, self.starts = hashes[starts], np.append(starts, len(hashes)).astype(np.uint32)

    def spans(self, terms: Array) -> Array:
        """Where each term's postings start, and where they end."""
        return self.starts[[self.terms.searchsorted(terms), self.terms.searchsorted(terms, "right")]].astype(np.intp)

    def bm25(self, spans: Array, weights: Array, usual_length: float) -> Array:
        postings = np.concatenate([self.postings[start:end] for start, end in spans.T.tolist()])
        places, counts = (postings >> COUNT_BITS).astype(np.intp), postings & MOST
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.lengths / usual_length)
        gains = np.repeat(weights, spans[1] - spans[0]) * counts / (counts + damping[places])
        return np.bincount(places, gains, len(self.lengths))

    def similarities(self, vector: Array) -> Array:
        found = np.full(len(self.lengths), np.nan)
        if len(self.embedded):
            found[self.embedded] = np.vecdot(self.vectors, vector)
        return found


@dataclass(frozen=True)
class Index:
    revision: int
    epoch: int
    segments: dict[int, Segment]
    entries: Array
    in_database: KnowledgeBase | None = None
    """The base, if pgvector has its vectors."""

    @property
    def has_vectors(self) -> bool:
        return bool(self.in_database) or any(len(segment.embedded) for segment in self.segments.values())

    def scores(self, terms: list[int], vector: Array | None) -> Array:
        """From 0 to 1, for each entry."""
        keywords = self.by_keywords(terms) if terms else np.zeros(len(self.entries))
        if vector is None:
            return keywords
        return np.asarray(KEYWORD_SHARE * keywords + (1 - KEYWORD_SHARE) * self.by_meaning(vector, keywords))

    def by_keywords(self, terms: list[int]) -> Array:
        """BM25, as a share of the most that this query could score."""
        hashes, segments = np.array(terms, np.uint32) >> COUNT_BITS, self.segments.values()
        spans = [segment.spans(hashes) for segment in segments]
        having = np.sum([ends - starts for starts, ends in spans], axis=0)
        weights = np.log((len(self.entries) + 1) / (having + 0.5))
        usual = max(sum(segment.lengths.sum() for segment in segments) / len(self.entries), 1)
        # In a large base the commonest terms would take most of the time, and they say the least.
        order = having.argsort()
        used = order[having[order].cumsum() - having[order] <= POSTINGS_A_QUERY]
        shares, scored = weights[used] / weights[used].sum(), zip(segments, spans, strict=True)
        return np.concatenate([segment.bm25(span[:, used], shares, usual) for segment, span in scored])

    def by_meaning(self, vector: Array, keywords: Array) -> Array:
        """How far each passage stands out, as every model has a scale of its own. Without a vector it is average."""
        if self.in_database:
            found, usual = self.likely_similarities(self.in_database, vector, keywords)
        else:
            found = usual = np.concatenate([segment.similarities(vector) for segment in self.segments.values()])
        deviations = np.nan_to_num((found - np.nanmean(usual)) / max(np.nanstd(usual), LEAST_SPREAD))
        return np.asarray((1 + np.tanh(deviations / 5)) / 2)

    def likely_similarities(self, base: KnowledgeBase, vector: Array, keywords: Array) -> tuple[Array, Array]:
        """Those of the passages that lead by meaning or by keywords; and those of a sample, which give the scale."""
        ids, found = self.entries[:, 0], np.full(len(self.entries), np.nan)
        sample = np.linspace(0, len(ids) - 1, SAMPLE).astype(np.intp)
        leading = np.flatnonzero(np.isin(ids, pgvector.nearest(base, vector.tolist())))
        wanted = ids[np.concatenate([sample, leading, keywords.argsort()[-pgvector.NEAREST :]])].tolist()
        for pk, stored in Passage.objects.filter(pk__in=wanted, epoch=base.epoch).values_list("pk", "vector"):
            found[ids.searchsorted(pk)] = np.frombuffer(stored, "<f4") @ vector
        return found, found[sample]


class Shelf:
    """Keeps one base's index up to date."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.index = Index(-1, 0, {}, np.array([]))

    def current(self, base: KnowledgeBase, *, recheck: bool) -> Index:
        with self.lock:
            if recheck or self.index.revision < base.revision:
                self.index = self.load(base)
            if self.index.epoch != base.epoch:
                raise Stale
            return self.index

    def load(self, base: KnowledgeBase) -> Index:
        in_database, segments = base if pgvector.serves(base) else None, {}
        kept = self.index.segments if (self.index.epoch, self.index.in_database) == (base.epoch, in_database) else {}
        live = Passage.objects.filter(edition__document__base=base, edition__is_live=True)
        listed = live.order_by("id").values_list("id", "epoch", "edition__document_id")
        for number, group in groupby(listed, lambda entry: entry[0] // SEGMENT):
            entries = list(group)
            is_same = number in kept and np.array_equal(kept[number].entries, entries)
            segments[number] = kept[number] if is_same else Segment(base, entries, with_vectors=not in_database)
        every = [segment.entries for segment in segments.values()]
        return Index(base.revision, base.epoch, segments, np.concatenate(every or [np.array([])]), in_database)


shelves: OrderedDict[object, Shelf] = OrderedDict()
shelves_lock = threading.Lock()


def index_of(base: KnowledgeBase, *, recheck: bool = False) -> Index:
    """Raises `Stale`. The bases that were searched least lately make room."""
    with shelves_lock:
        shelf = shelves.pop(key := (base.pk, base.created_at), None) or Shelf()
        while sum(len(each.index.entries) for each in shelves.values()) > limits.PASSAGES_IN_MEMORY:
            shelves.popitem(last=False)
        shelves[key] = shelf
    return shelf.current(base, recheck=recheck)
