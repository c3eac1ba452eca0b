"""Bringing a home up to date. Every command does it first, so none needs another to have run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock
lazy import psycopg

from agentplatform.home import KEY_FILE, store_keys
from builder import crypto, digests, shipped
from builder.errors import PlatformError
from builder.models import Setting, Workspace

KEYS = "key_fingerprint"
ON_POSTGRES = "on-postgresql"
"""A file in the home. Without it, a command that lacks DATABASE_URL would act on an empty or stale SQLite file."""
SETUP_LOCK = int.from_bytes(b"agentpla")


def prepare() -> None:
    """Migrate, check the key and deploy the shipped agents. Raises `PlatformError` if the home cannot be used."""
    with setting_up():
        migrate()
        check_key()
        digests.keep_key()
        if not Workspace.objects.exists():
            Workspace.objects.create(slug=Workspace.DEFAULT, name="Default")
        shipped.update_everywhere()
    if connection.vendor == "postgresql":
        (settings.HOME / ON_POSTGRES).touch()


@contextmanager
def setting_up() -> Iterator[None]:
    """One process at a time, of all nodes."""
    try:
        with lock_file() if connection.vendor == "sqlite" else lock_postgres():
            yield
    except DatabaseError as error:
        raise PlatformError(f"The database cannot be used: {error}") from error


@contextmanager
def lock_file() -> Iterator[None]:
    if (mark := settings.HOME / ON_POSTGRES).exists():
        raise PlatformError(f"This home's data is in PostgreSQL. Set DATABASE_URL, or delete {mark} to use SQLite.")
    file = Path(connection.settings_dict["NAME"])
    with FileLock(file.with_name("setup.lock")):
        if not file.exists():
            file.touch(mode=0o600)
        yield


@contextmanager
def lock_postgres() -> Iterator[None]:
    """On a connection outside the pool, whose failure names its cause. The lock ends with it."""
    with connection.wrap_database_errors, psycopg.connect(**connection.get_connection_params(), autocommit=True) as own:
        own.execute("SELECT pg_advisory_lock(%s)", [SETUP_LOCK])
        yield


def migrate() -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode=WAL")
    executor = MigrationExecutor(connection)
    if unknown := executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise PlatformError(
            f"The data was written by a newer agentplatform ({'.'.join(min(unknown))}). Upgrade this one."
        )
    if not executor.loader.applied_migrations:
        with connection.constraint_checks_disabled(), transaction.atomic():  # SQLite cannot migrate with them on.
            create_tables(executor)
            emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
    elif executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)


def create_tables(executor: MigrationExecutor) -> None:
    """What all migrations would make of an empty database, straight from the models. That is ten times as quick."""
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
    for app_label, name in executor.loader.disk_migrations:
        executor.recorder.record_applied(app_label, name)


def check_key() -> None:
    """The database lists the keys that something may be sealed with. A process must have them all."""
    needed = set(needed_keys())
    if not needed <= crypto.fingerprints():
        cause = (
            "The secret key is being rotated, and this process lacks the old key or the new one. "
            "Give it both, in AGENTPLATFORM_SECRET_KEY and AGENTPLATFORM_SECRET_KEY_FALLBACKS."
            if len(needed) > 1
            else "The secret key is not the one this data was encrypted with. "
            f"Set AGENTPLATFORM_SECRET_KEY to that key, or put it back into {settings.HOME / KEY_FILE}."
        )
        raise PlatformError(cause)
    if crypto.fingerprint() not in needed:
        Setting.write(KEYS, " ".join([*needed, crypto.fingerprint()]))


def needed_keys() -> list[str]:
    """Their fingerprints."""
    return Setting.read(KEYS).split()


def use_keys(keys: list[str]) -> None:
    """Make these the home's keys, and this process's."""
    store_keys(settings.HOME, keys)
    settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS = keys


def forget_other_keys() -> None:
    Setting.write(KEYS, crypto.fingerprint())
