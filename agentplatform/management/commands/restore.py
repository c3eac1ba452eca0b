from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from agentplatform.backups import restoring
from agentplatform.management.base import PlatformCommand
from runtime.models import Turn

UNFINISHED = (
    "Turns that were running or waiting for approval: {count:,}. They go on, but may have acted since the backup. "
    "So their side effects are not sent, and appear in the inbox for staff to check."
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

    def prepare(self) -> None:
        """The database must stay empty until the backup is in it."""

    def run(self, **options: Any) -> None:
        manifest = restoring.restore(options["file"], is_move=options["move"])
        self.stdout.write(f"Restored the backup of {manifest.taken_at:%Y-%m-%d %H:%M} UTC.\n{manifest.contents()}")
        if manifest.holds_key:
            self.stdout.write(f"It held the secret key, which this home now uses: {settings.HOME}")
        if count := Turn.objects.filter(finished_at=None, restored=True).count():
            self.stdout.write(UNFINISHED.format(count=count))
