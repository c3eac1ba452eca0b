"""What an indexer does with a document that it holds: fetch, read, embed, and swap the new edition in."""

import hashlib
import io
import json
import shutil
import tempfile
import time
from array import array
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone
from yarl import URL

from builder.errors import PlatformError
from runtime.knowledge import documents, leases, loop, sources, splitting
from runtime.knowledge.embedding import vectors
from runtime.knowledge.models import NO_MODEL, Document, Edition, KnowledgeBase, Passage
from runtime.knowledge.reading import readers
from runtime.knowledge.terms import terms_of
from runtime.tools.builtin import fetching, isolation

BATCH = 200
TURN_SECONDS = 5


def advance(document: Document) -> None:
    """Go on from where it was left, until it is done or it is another document's turn."""
    if document.url and document.status == Document.Status.QUEUED:
        fetch(document)
    if (waiting := document.editions.filter(is_live=False).first()) and not waiting.text_digest:
        read(document, waiting)
    if not (edition := document.editions.order_by("is_live").first()):
        return settle(document)
    deadline = time.monotonic() + TURN_SECONDS
    while embed_some(document, edition):
        if time.monotonic() > deadline:
            return None
    return None


def fetch(document: Document) -> None:
    try:
        page = loop.wait_for(fetching.fetch(document.url, sources.private_origins(document.workspace_id)))
    except fetching.Gone:
        with transaction.atomic():
            leases.write(document, passage_count=0)
            document.editions.update(document=None)
            document.base.revise()
        raise
    digest = documents.digest_of(content := io.BytesIO(page.body))
    if not document.editions.filter(is_live=True, digest=digest).exists():
        edition = documents.store(URL(page.url).name, page.content_type or "text/html", content, digest)
        with transaction.atomic():
            leases.write(document, status=Document.Status.READING)
            documents.attach(document, edition)


def read(document: Document, edition: Edition) -> None:
    leases.write(document, status=Document.Status.READING)
    with tempfile.TemporaryDirectory(prefix="agentplatform-") as folder:
        original, text = Path(folder, "original"), Path(folder, "text")
        copy_out(edition, original)
        work = isolation.apart(readers.read, original, edition.name, edition.content_type, text, is_large=True)
        own_title, edition.note = json.loads(loop.wait_for(work))
        edition.title = documents.as_title(own_title) if document.url and own_title else document.title
        with text.open("rb") as file:
            edition.text_digest = hashlib.file_digest(file, "sha256").hexdigest()
        # A page can differ in each answer, by a token or a date in its markup, and still say the same.
        same = document.editions.filter(is_live=True, text_digest=edition.text_digest, title=edition.title)
        if not same.exists():
            write_passages(document, edition, text)
    with transaction.atomic():
        leases.write(document, status=Document.Status.EMBEDDING)
        edition.document = None if same.update(digest=edition.digest, note=edition.note) else document
        edition.save()
    documents.clear_file(edition)


def copy_out(edition: Edition, path: Path) -> None:
    try:
        with edition.file.open() as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
    except FileNotFoundError:
        raise PlatformError("The uploaded file is no longer in the storage. Add it again.") from None


def write_passages(document: Document, edition: Edition, text: Path) -> None:
    with text.open(encoding="utf-8", newline="") as file:
        parts = splitting.split(file)
        while edition.passages.exists():  # From a run that was interrupted.
            with transaction.atomic():
                leases.write(document)
                documents.clear_some(edition)
        while batch := list(islice(parts, BATCH)):
            terms = (array("I", terms_of(f"{edition.title}\n{part.text}")).tobytes() for part in batch)
            rows = [Passage(edition=edition, terms=next(terms), **part._asdict()) for part in batch]
            with transaction.atomic():
                leases.write(document)
                Passage.objects.bulk_create(rows)


def embed_some(document: Document, edition: Edition) -> bool:
    """Embed one batch. Returns False once the edition is live: with all its vectors, or all that can be had."""
    base = KnowledgeBase.objects.filter(pk=document.base_id).first() or document.base
    lacking = edition.passages.filter(epoch__lt=base.epoch)
    batch = list(lacking.only("text", "edition")[: vectors.batch_size(base)])
    if not batch or base.notice or base.model == NO_MODEL:
        return not publish(document, edition, base, is_embedded=not batch)
    try:
        found = vectors.embed(base, [passage.text.strip() or "." for passage in batch])
    except vectors.Unavailable as failure:
        base.note_failure(failure.message)
        return True
    if found is not None:
        progress = 100 - 100 * (lacking.count() - len(batch)) // max(edition.passages.count(), 1)
        with transaction.atomic():
            leases.write(document, status=Document.Status.EMBEDDING, progress=min(progress, 99))
            for passage, vector in zip(batch, found, strict=True):
                Passage.objects.filter(pk=passage.pk).update(vector=vector.tobytes(), epoch=base.epoch)
    return True


@transaction.atomic
def publish(document: Document, edition: Edition, base: KnowledgeBase, *, is_embedded: bool) -> bool:
    """One transaction, so that search finds the old edition or the new. Returns False if the base has changed."""
    leases.write(document)
    if not base.row.select_for_update().filter(epoch=base.epoch, notice=base.notice).exists():
        return False
    fields: dict[str, Any] = {"epoch": base.epoch if is_embedded else 0, "note": edition.note}
    if not edition.is_live:
        document.editions.filter(is_live=True).update(document=None)
        document.editions.update(is_live=True)
        fields |= {"title": edition.title, "passage_count": edition.passages.count(), "indexed_at": timezone.now()}
    settle(document, **fields)
    base.revise()
    return True


def settle(document: Document, **fields: Any) -> None:
    status = Document.Status.FAILED if document.error else Document.Status.READY
    leases.write(document, status=status, progress=100, **fields)


@transaction.atomic
def fail(document: Document, cause: str) -> None:
    """What search had of it stays."""
    leases.write(document, error=cause)
    document.editions.filter(is_live=False).update(document=None)
    is_behind = document.passage_count and document.base.row.filter(epoch__gt=document.epoch).exists()
    if is_behind and document.status != Document.Status.EMBEDDING:
        leases.write(document, status=Document.Status.EMBEDDING)  # It was busy when the others were queued for that.
    else:
        settle(document)
