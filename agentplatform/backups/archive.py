"""A backup is a ZIP file: a manifest, each table as lines of JSON, the stored files, and perhaps the secret key."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile, ZipFile

import msgspec

from agentplatform.home import KEY_FILE
from builder.errors import PlatformError

MANIFEST = "agentplatform.json"
DAMAGE = (BadZipFile, KeyError, ValueError, EOFError, OSError, RuntimeError, zlib.error)
SHOWN = {
    "builder.workspace": "Workspaces",
    "auth.user": "Users",
    "builder.agent": "Agents and wizards",
    "builder.connection": "Connections",
    "builder.secret": "Secrets",
    "runtime.conversation": "Conversations",
    "knowledge.document": "Documents",
}


class Table(msgspec.Struct):
    columns: list[str]
    rows: int


class Manifest(msgspec.Struct):
    format: Literal[1]
    taken_at: datetime
    migrations: list[tuple[str, str]]
    """They give the tables' shape. A later release builds that shape first, and migrates from there."""
    tables: dict[str, Table]
    files: list[str]
    key_fingerprints: list[str]
    holds_key: bool
    home: str
    """The data folder that it was taken from."""

    def contents(self) -> str:
        counts = ((name, self.tables[label].rows) for label, name in SHOWN.items() if label in self.tables)
        return "\n".join(f"  {name:<20}{count:>9,}" for name, count in counts)


def table_member(label: str) -> str:
    return f"tables/{label}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


@contextmanager
def verified(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Every member has been read to its checksum. Raises `PlatformError`."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise PlatformError(f"{path} cannot be read: {error.strerror}.") from None
        try:
            archive = stack.enter_context(ZipFile(file))
            manifest = manifest_of(archive)
            members = [*map(table_member, manifest.tables), *map(file_member, manifest.files)]
            for name in members + [KEY_FILE] * manifest.holds_key:
                with archive.open(name) as member:
                    while member.read(2**20):
                        pass
        except DAMAGE as error:
            raise PlatformError(f"{path} is damaged, or is not a backup ({error}). Nothing was changed.") from None
        yield archive, manifest


def manifest_at(path: Path) -> Manifest | None:
    """None if it is no backup."""
    try:
        with ZipFile(path) as archive:
            return manifest_of(archive)
    except DAMAGE:
        return None


def manifest_of(archive: ZipFile) -> Manifest:
    return msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
