"""Writing a backup: one moment of the whole installation, which goes on running."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, connections, models, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from agentplatform import home, installation
from agentplatform.backups import archive, tables
from builder import crypto, withdrawals
from builder.errors import Conflict, PlatformError
from runtime.knowledge.models import Piece


def take(path: Path, *, with_key: bool) -> archive.Manifest:
    """An earlier backup at `path` is replaced once the new one is whole. Raises `PlatformError`."""
    try:
        check_replaceable(path)
        with home.replacing(path.resolve()) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
            with snapshot():
                manifest = write(zipped, with_key)
            zipped.writestr(archive.MANIFEST, msgspec.json.encode(manifest))
    except OSError as error:
        raise PlatformError(f"{path} cannot be written: {error.strerror}.") from None
    return manifest


def check_replaceable(path: Path) -> None:
    """A scheduled backup that lacks the server's settings would put an empty installation in place of the real one."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if not (earlier := path.is_file() and archive.manifest_at(path)):
        raise Conflict(f"{path} exists and is not a backup, so it is not replaced. Name another file.")
    if earlier.home != str(settings.HOME) and crypto.fingerprints().isdisjoint(earlier.key_fingerprints):
        raise Conflict(f"{path} is a backup of {earlier.home}, not of {settings.HOME}, so it is not replaced.")


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction that sees one moment, and holds up no writer."""
    database: Any = connections["default"]
    with ExitStack() as stack:
        if database.vendor == "sqlite":
            database.ensure_connection()
            stack.callback(setattr, database, "transaction_mode", database.transaction_mode)
            database.transaction_mode = "DEFERRED"
        stack.enter_context(transaction.atomic())
        if database.vendor == "postgresql":
            database.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def write(zipped: ZipFile, with_key: bool) -> archive.Manifest:
    manifest = archive.Manifest(
        format=1,
        taken_at=timezone.now(),  # Before the first query, which fixes the snapshot's moment.
        migrations=list(MigrationRecorder(connection).applied_migrations()),
        tables={},
        files=[],
        key_fingerprints=installation.needed_keys(),
        holds_key=with_key,
        home=str(settings.HOME),
    )
    withdrawals.own_file().touch()  # So that a restore can tell "nothing was withdrawn" from "nothing is known".
    if with_key:
        zipped.writestr(home.KEY_FILE, "\n".join(crypto.keys()))
    for name in file_names():  # First, since a bucket is not part of the snapshot.
        with suppress(FileNotFoundError), default_storage.open(name) as source:
            with zipped.open(archive.file_member(name), "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member)
            manifest.files.append(name)
    for label, model in tables.models_of(apps).items():
        if model is not Piece:  # They are those files, which may be restored into another storage.
            with zipped.open(archive.table_member(label), "w", force_zip64=True) as member:
                manifest.tables[label] = tables.dump(model, member)
    return manifest


def file_names() -> set[str]:
    return {
        name
        for model in tables.models_of(apps).values()
        for column, field in tables.fields_of(model).items()
        if isinstance(field, models.FileField)
        for name in model._base_manager.filter(**{f"{column}__gt": ""}).values_list(column, flat=True)
    }
