"""Pages, sites and folders that a base keeps up with."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import batched, islice
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone
from yarl import URL

from builder import addresses, limits
from builder.caller import Caller
from builder.errors import Forbidden, Invalid, PlatformError, Problem
from builder.models import PrivateOrigin
from runtime.knowledge import documents, leases, loop
from runtime.knowledge.models import Document, KnowledgeBase, Source
from runtime.knowledge.reading import readers, sitemaps
from runtime.tools.builtin import fetching

BATCH = 200
LISTINGS = Document.sources.through.objects


def is_address(text: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]*://", text))


def add(caller: Caller, base: KnowledgeBase, address: str, *, site: bool = False, hours: int | None = None) -> Source:
    """Queue a page, a site or a folder, or read it again. `hours` None keeps its schedule. Raises `PlatformError`."""
    caller.require("builder")
    if hours is not None and not 0 <= hours <= limits.REFRESH_HOURS:
        raise Invalid(Problem(("refresh_hours",), f"must be from 0 to {limits.REFRESH_HOURS}"))
    if (address := address.strip()).startswith("/"):
        kind, address = Source.Kind.FOLDER, checked_folder(caller, address)
    else:
        address = checked_address(caller, address)
        kind = Source.Kind.SITE if site or sitemaps.is_sitemap(address) else Source.Kind.PAGE
    fields = {"workspace_id": base.workspace_id} | ({} if hours is None else {"refresh_hours": hours})
    source, _ = base.sources.update_or_create(kind=kind, address=address, defaults=fields)
    refresh(source)
    return source


def checked_folder(caller: Caller, path: str) -> str:
    if not caller.is_operator:
        raise Forbidden("Only an administrator can add a folder of the server. Upload its files instead.")
    if not os.path.isdir(path):  # noqa: PTH112  # Path raises for a name that is too long.
        raise PlatformError(f"There is no folder {path}.")
    return str(Path(path).resolve())


def checked_address(caller: Caller, address: str) -> str:
    address = addresses.with_local_scheme(address)
    try:
        url = URL(address if is_address(address) else f"https://{address}").with_fragment(None)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or " " in url.host or len(address) > fetching.MAX_URL_LENGTH:
        raise PlatformError("The address must start with http:// or https://, as in https://example.com/help.")
    if url.user or url.password:
        raise PlatformError("The address must not hold a user name or a password: answers show it as their source.")
    if not fetching.is_intranet(url) and addresses.resolves_privately(str(url)):
        PrivateOrigin.check_reach(caller, str(url))
        PrivateOrigin.note_saved(caller, str(url))
    return str(url.with_path(url.raw_path, encoded=True, keep_query=True))


def refresh(source: Source) -> None:
    Source.objects.filter(pk=source.pk).update(due_at=timezone.now(), error="", **leases.free())
    source.refresh_from_db()
    documents.wake()


@transaction.atomic
def remove(source: Source) -> None:
    release(source, source.documents.values("pk"))
    source.delete()


@transaction.atomic
def release(source: Source, lost: Iterable[Any]) -> None:
    """Documents that it no longer has leave the base, unless another source has them."""
    shared = Document.objects.filter(sources__in=source.base.sources.exclude(pk=source.pk))
    source.documents.filter(pk__in=lost).exclude(pk__in=shared).delete()
    LISTINGS.filter(source=source, document__in=lost).delete()
    source.base.revise()
    documents.wake()


def private_origins(workspace_id: int) -> set[str]:
    return set(PrivateOrigin.objects.within(workspace_id).values_list("origin", flat=True))


def go_through(source: Source) -> None:
    """Queue what a held source has, and delete what it has lost. Raises `PlatformError`, and then deletes nothing."""
    if source.kind == Source.Kind.FOLDER:
        present, note = queue_files(source)
    else:
        present, note = queue_pages(source), ""
    keys = set(map(documents.key_of, present))
    for lost in batched(
        [pk for pk, key in source.documents.values_list("pk", "key") if key not in keys], BATCH, strict=False
    ):
        release(source, lost)
    settle(source, note=note, error="")


def settle(source: Source, **outcome: str) -> None:
    due_at = timezone.now() + timedelta(hours=source.refresh_hours) if source.refresh_hours else None
    leases.write(source, due_at=due_at, listed_at=timezone.now(), **outcome)


def queue_pages(source: Source) -> list[str]:
    pages = [source.address]
    if source.kind == Source.Kind.SITE:
        pages = loop.wait_for(sitemaps.pages_of(source.address, private_origins(source.workspace_id)))
    of_base = {"workspace_id": source.workspace_id, "base_id": source.base_id}
    for start in range(0, len(pages), BATCH):
        rows = {documents.key_of(url): url for url in pages[start : start + BATCH]}
        with transaction.atomic():
            leases.write(source)
            known = source.base.documents.filter(key__in=rows)
            known.exclude(status__in=Document.BUSY).update(**documents.queued())
            new = (Document(key=key, url=url, title=documents.as_title(url), **of_base) for key, url in rows.items())
            Document.objects.bulk_create(new, ignore_conflicts=True)
            source.documents.add(*known.values_list("pk", flat=True))
    return pages


def queue_files(source: Source) -> tuple[list[str], str]:
    folder = Path(source.address)
    others: list[Path] = []
    if len(paths := list(islice(files_in(folder, others), limits.SOURCE_DOCUMENTS + 1))) > limits.SOURCE_DOCUMENTS:
        raise PlatformError(f"The folder has more than {limits.SOURCE_DOCUMENTS:,} documents. Add its parts apart.")
    if not paths and not source.documents.exists():
        raise PlatformError(f"The folder has no file that can be read. These can: {readers.TYPES}.")
    for path in paths:
        if not leases.held(source).exists():
            raise leases.Lost
        title = documents.as_title(str(path.relative_to(folder)))
        try:
            document = documents.add_path(source.base, path, title).document
        except PlatformError as error:
            failed = {"workspace_id": source.workspace_id, "title": title, **leases.free()}
            failed |= {"status": Document.Status.FAILED, "error": error.message}
            document, _ = source.base.documents.update_or_create(key=documents.key_of(str(path)), defaults=failed)
        source.documents.add(document)
    names = ", ".join(documents.as_title(path.name) for path in others[:5]) + (", …" if len(others) > 5 else "")
    return list(map(str, paths)), f"Left out, as links or files of other types: {names}" if others else ""


def files_in(folder: Path, others: list[Path]) -> Iterator[Path]:
    """Not hidden files, Office's lock files, or links that lead out of the folder."""

    def refuse(error: OSError) -> None:
        raise PlatformError(f"{documents.as_title(error.filename)} cannot be read: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))):
            if readers.ending(path.name) in readers.BY_ENDING and is_within(path, folder):
                yield path
            else:
                others.append(path)


def is_within(path: Path, folder: Path) -> bool:
    with suppress(OSError, RuntimeError):
        return path.is_file() and path.resolve().is_relative_to(folder)
    return False
