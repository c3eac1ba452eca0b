"""Putting documents into a base and taking them out, for the admin, the API, the command line and sources."""

import hashlib
import io
import uuid
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import IO, Any, NamedTuple

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.utils import timezone

from builder import limits, workers
from builder.caller import Caller
from builder.errors import Invalid, PlatformError, Problem, TooLarge
from runtime.knowledge import leases
from runtime.knowledge.models import Document, Edition, KnowledgeBase, Passage, Source
from runtime.knowledge.storage import PIECE_BYTES

CLEARED_AT_ONCE = 200


class Added(NamedTuple):
    document: Document
    changed: bool


def wake() -> None:
    transaction.on_commit(lambda: workers.send("runtime.knowledge.tasks.index"))


def key_of(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()


def as_title(name: str) -> str:
    return " ".join(name.replace("\0", "").encode(errors="replace").decode().split())[:500]


def add_text(caller: Caller, base: KnowledgeBase, title: str, text: str, **fields: Any) -> Document:
    """Queue a text. It replaces the one with the same title."""
    caller.require("builder")
    if missing := [name for name, value in (("title", as_title(title)), ("text", text.strip())) if not value]:
        raise Invalid(Problem((missing[0],), "must not be empty"))
    content = io.BytesIO(text.encode("utf-8-sig", errors="replace"))
    return add(base, f"text:{as_title(title)}", title, "text.md", content, **fields).document


def add_upload(caller: Caller, base: KnowledgeBase, title: str, name: str, content: IO[bytes]) -> Added:
    """Queue a file. It replaces the upload with the same title."""
    caller.require("builder")
    return add(base, f"upload:{as_title(title)}", title, name, content)


def add_path(base: KnowledgeBase, path: Path, title: str) -> Added:
    """Queue a file of this machine. It replaces the one that was read from the same path."""
    try:
        with path.open("rb") as content:
            return add(base, str(path), title, path.name, content)
    except OSError as error:
        raise PlatformError(f"It cannot be read: {error.strerror}.") from None


def add(base: KnowledgeBase, identity: str, title: str, name: str, content: IO[bytes], **fields: Any) -> Added:
    digest, key = digest_of(content), key_of(identity)
    known = Edition.objects.filter(document__base=base, document__key=key).order_by("is_live").first()
    if known and known.digest == digest and (same := base.documents.filter(key=key, error="").first()):
        base.documents.filter(pk=same.pk).update(**fields)
        return Added(same, changed=False)
    edition = store(name, "", content, digest)
    with transaction.atomic():
        fields |= {"workspace_id": base.workspace_id, "title": as_title(title), **queued()}
        document, _ = base.documents.update_or_create(key=key, defaults=fields)
        attach(document, edition)
        wake()
    return Added(document, changed=True)


def queued() -> dict[str, Any]:
    return {"status": Document.Status.QUEUED, "progress": 0, "error": "", **leases.free()}


def digest_of(content: IO[bytes]) -> str:
    if content.seek(0, io.SEEK_END) > limits.UPLOAD_BYTES:
        raise TooLarge(f"A file may be at most {limits.UPLOAD_BYTES // 10**6} MB.")
    content.seek(0)
    digest = hashlib.sha256()
    while data := content.read(PIECE_BYTES):
        digest.update(data)
    return digest.hexdigest()


def store(name: str, content_type: str, content: IO[bytes], digest: str) -> Edition:
    """The row comes first, so that a file that a crash leaves behind is cleared with it."""
    kept_until = timezone.now() + timedelta(hours=1)
    about = {"name": as_title(name[-200:]), "content_type": as_title(content_type), "digest": digest}
    edition = Edition.objects.create(kept_until=kept_until, file=(place := f"uploads/{uuid.uuid4().hex}"), **about)
    content.seek(0)
    default_storage.save(place, File(content))
    return edition


def attach(document: Document, edition: Edition) -> None:
    document.editions.filter(is_live=False).update(document=None)
    Edition.objects.filter(pk=edition.pk).update(document=document, kept_until=None)


@transaction.atomic
def remove(documents: Iterable[Document]) -> None:
    """Search loses them at once. A page that was added by its own address is not read again."""
    for document in documents:
        document.sources.filter(kind=Source.Kind.PAGE).delete()
        Document.objects.filter(pk=document.pk).delete()
        KnowledgeBase(pk=document.base_id).revise()
    wake()


@transaction.atomic
def remove_base(base: KnowledgeBase) -> None:
    base.check_unused("deleted")
    base.delete()
    wake()


def rubbish() -> models.QuerySet[Edition]:
    return Edition.objects.filter(document=None).exclude(kept_until__gt=timezone.now())


def clear_file(edition: Edition) -> None:
    if edition.file:
        edition.file.delete(save=False)
        Edition.objects.filter(pk=edition.pk).update(file="")


def clear_some(edition: Edition) -> bool:
    """Returns whether it had any passages."""
    return bool(Passage.objects.filter(pk__in=edition.passages.values("pk")[:CLEARED_AT_ONCE]).delete()[0])
