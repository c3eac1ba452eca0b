"""Reading a backup into an empty database. It is one transaction, from the first table to the last migration."""

import os
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from agentplatform import databases, home, installation
from agentplatform.backups import archive, tables
from agentplatform.backups.catching_up import CaughtUp, catch_up, records_for
from builder import crypto, workers
from builder.errors import Conflict, PlatformError
from runtime.models import Turn
from runtime.turns import leases


def restore(path: Path, withdrawals: list[Path], *, is_move: bool) -> tuple[archive.Manifest, CaughtUp | None]:
    """`is_move`: the backup's installation has not run since, so it has done nothing that the backup lacks."""
    with archive.verified(path) as (zipped, manifest), installation.setting_up():
        if connection.introspection.table_names():
            raise Conflict(in_use())
        keys, records = keys_for(zipped, manifest), records_for(manifest, withdrawals)
        with connection.constraint_checks_disabled(), transaction.atomic():  # SQLite cannot migrate with them on.
            load_tables(zipped, manifest)
            call_command("migrate", verbosity=0, skip_checks=True)
            for name in manifest.files:
                with zipped.open(archive.file_member(name)) as member:
                    default_storage.save(name, File(member))
            take_over()
            if keys != crypto.keys():  # Before the commit, or a crash could leave data without its key.
                home.write_privately(settings.HOME / f"{home.KEY_FILE}.before-restore", "\n".join(crypto.keys()))
                installation.use_keys(keys)
            caught_up = None if is_move else catch_up(manifest, records)
    installation.prepare()
    return manifest, caught_up


def in_use() -> str:
    if connection.vendor == "sqlite":
        return f"{settings.HOME} is in use: it has a database. Set AGENTPLATFORM_HOME to a new folder."
    return f'The database "{connection.settings_dict["NAME"]}" is in use: it has tables. Restore into an empty one.'


def keys_for(zipped: ZipFile, manifest: archive.Manifest) -> list[str]:
    """Raises `PlatformError` if the data could not be decrypted, or its key would displace one that is needed."""
    if set(manifest.key_fingerprints) <= crypto.fingerprints():
        return crypto.keys()
    if not manifest.holds_key:
        raise PlatformError(
            "This backup does not hold its secret key, and this home has another. "
            "Set AGENTPLATFORM_SECRET_KEY to the key of the installation that it was taken from."
        )
    if os.environ.get("AGENTPLATFORM_SECRET_KEY"):
        raise PlatformError(
            "AGENTPLATFORM_SECRET_KEY is not the key of this backup. "
            f"Unset it, or set it to what `unzip -p {zipped.filename} {home.KEY_FILE}` prints."
        )
    if (file := settings.HOME / databases.SQLITE_FILE).exists() and file.stat().st_size:
        raise Conflict(f"{settings.HOME} is in use: its key belongs to {file.name}. Restore into a new home.")
    return zipped.read(home.KEY_FILE).decode().splitlines()


def load_tables(zipped: ZipFile, manifest: archive.Manifest) -> None:
    models = tables.models_of(migrate_to(set(manifest.migrations)))
    connection.check_constraints()  # It leaves all of them deferred, also those that a migration made immediate.
    for label, table in manifest.tables.items():
        with zipped.open(archive.table_member(label)) as lines:
            tables.load(models[label], table, lines)
    connection.check_constraints()  # Also, PostgreSQL alters no table whose checks are pending.
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def migrate_to(applied: set[tuple[str, str]]) -> Apps:
    """Make the tables as they were in the backup's release. Returns that release's models."""
    executor = MigrationExecutor(connection)
    loader: Any = executor.loader
    if unknown := applied - loader.disk_migrations.keys():
        raise PlatformError(f"This backup is from a newer agentplatform ({'.'.join(min(unknown))}). Upgrade this one.")
    if applied == loader.disk_migrations.keys():
        installation.create_tables(executor)
        return apps
    if any(name not in applied for name in loader.replacements):  # The backup is older than a squash.
        loader.replace_migrations = False
        loader.build_graph()
    every = executor.migration_plan(loader.graph.leaf_nodes(), clean_start=True)
    return executor.migrate([], [step for step in every if (step[0].app_label, step[0].name) in applied]).apps


def take_over() -> None:
    """The backup's processes are not ours. Its unfinished turns go on at once."""
    workers.forget_all()
    Turn.objects.filter(lease_until__lt=leases.PARKED).update(lease_until=leases.FREE)
