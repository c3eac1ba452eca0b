from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from agentplatform.backups import restoring
from agentplatform.backups.catching_up import CaughtUp
from agentplatform.management.base import PlatformCommand
from builder import audit
from builder.caller import Caller
from runtime.models import Turn

UNFINISHED = (
    "Turns that were running or waiting for approval: {count:,}. They go on, but may have acted since the backup. "
    "So their side effects are not sent, and appear in the inbox for staff to check."
)
UNKNOWN = (
    "No withdrawals.log was found, so users erased and access taken away since the backup are back. "
    "If you have that file from the old data folder, restore again into an empty database, with --withdrawals FILE. "
    "If not, go through `agentplatform key list` and `agentplatform user list` before you serve, "
    "and erase those users again."
)


class Command(PlatformCommand):
    is_watched = False
    help = "Read a backup into an empty home, or into the empty database of DATABASE_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--move",
            action="store_true",
            help="the old server was stopped before the backup and stays so: unfinished turns may act as usual",
        )
        parser.add_argument(
            "--withdrawals",
            type=Path,
            action="append",
            default=[],
            metavar="FILE",
            help="a withdrawals.log from another node, or from a data folder that has moved; may be repeated",
        )

    def prepare(self) -> None:
        """The database must stay empty until the backup is in it."""

    def run(self, **options: Any) -> None:
        manifest, caught_up = restoring.restore(options["file"], options["withdrawals"], is_move=options["move"])
        taken = f"{manifest.taken_at:%Y-%m-%d %H:%M} UTC"
        audit.record(Caller.terminal(0), "restored", "the installation", f"From the backup of {taken}")
        self.stdout.write(f"Restored the backup of {taken}.\n{manifest.contents()}")
        if manifest.holds_key:
            self.stdout.write(f"It held the secret key, which this home now uses: {settings.HOME}")
        if count := Turn.objects.filter(finished_at=None, restored=True).count():
            self.stdout.write(UNFINISHED.format(count=count))
        if caught_up:
            self.tell(caught_up)

    def tell(self, caught_up: CaughtUp) -> None:
        if not caught_up.files:
            self.stdout.write(UNKNOWN)
            return
        self.stdout.write(f"Repeated what was withdrawn since, from {', '.join(map(str, caught_up.files))}:")
        self.stdout.write(f"  End users erased: {caught_up.erased:,}")
        self.stdout.write(f"  Access, a role or a password taken from: {', '.join(caught_up.holders) or 'nobody'}")
