"""What a restored installation must know of the time after its backup."""

from pathlib import Path
from typing import NamedTuple

from django.contrib.sessions.models import Session

from agentplatform.backups.archive import Manifest
from builder import withdrawals
from builder.errors import PlatformError
from runtime.models import Turn
from runtime.privacy import end_users

Records = dict[Path, list[str]]
"""The lines of files of withdrawals."""


class CaughtUp(NamedTuple):
    files: list[Path]
    """The records of withdrawals that were found."""
    erased: int
    holders: list[str]
    """The keys and people that lost a right."""


def records_for(manifest: Manifest, given: list[Path]) -> Records:
    """Those in this home and in the one that the backup was taken from, and the `given` ones."""
    usual = (withdrawals.own_file(), Path(manifest.home, withdrawals.FILE))
    return {file.resolve(): lines_of(file) for file in [*filter(Path.exists, usual), *given]}


def catch_up(manifest: Manifest, records: Records) -> CaughtUp:
    Turn.objects.filter(finished_at=None).update(restored=True)  # They may have acted since.
    Session.objects.all().delete()  # They may have ended since.
    lines = {line for record in records.values() for line in record}
    if lines_from_others := lines - set(records.get(withdrawals.own_file(), [])):
        withdrawals.append(sorted(lines_from_others))  # For the next restore.
    if not (marks := withdrawals.since(manifest.taken_at, lines)):
        return CaughtUp(list(records), 0, [])
    return CaughtUp(list(records), end_users.erase_again(marks), withdrawals.repeat(marks))


def lines_of(file: Path) -> list[str]:
    try:
        return file.read_text(errors="replace").splitlines()
    except OSError as error:
        raise PlatformError(f"{file} cannot be read: {error.strerror}. Nothing was changed.") from None
