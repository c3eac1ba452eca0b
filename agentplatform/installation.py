"""Bringing a home up to date. Every command does it first, so none needs another to have run."""

from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.crypto import salted_hmac
from filelock import FileLock

from builder import shipped
from builder.errors import PlatformError
from builder.models import Setting, Workspace


def prepare() -> None:
    """Migrate, check the key and deploy the shipped agents. Raises `PlatformError` if the home cannot be used."""
    with FileLock(settings.HOME / "setup.lock"):
        try:
            migrate()
        except DatabaseError as error:
            raise PlatformError(f"The database cannot be used: {error}") from error
        check_key()
        if not Workspace.objects.exists():
            Workspace.objects.create(slug=Workspace.DEFAULT, name="Default")
        shipped.update_everywhere()


def migrate() -> None:
    if connection.vendor == "sqlite":
        if not (file := Path(connection.settings_dict["NAME"])).exists():
            file.touch(mode=0o600)
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode=WAL")
    executor = MigrationExecutor(connection)
    if unknown := executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise PlatformError(
            f"The data was written by a newer agentplatform ({'.'.join(min(unknown))}). Upgrade this one."
        )
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)


def check_key() -> None:
    fingerprint = salted_hmac("agentplatform.installation", "fingerprint", algorithm="sha256").hexdigest()
    if not (stored := Setting.read("key_fingerprint")):
        Setting.write("key_fingerprint", fingerprint)
    elif stored != fingerprint:
        raise PlatformError(
            "The secret key is not the one this data was encrypted with. "
            f"Set AGENTPLATFORM_SECRET_KEY to that key, or put it back into {settings.HOME / 'secret.key'}."
        )
