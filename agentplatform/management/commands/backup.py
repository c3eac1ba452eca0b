import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat

from agentplatform.backups import taking
from agentplatform.management.base import PlatformCommand
from builder import audit
from builder.caller import Caller

WITH_KEY = "It holds the secret key, so whoever has the file can read every stored secret. Keep it private."
WITHOUT_KEY = (
    "It does not hold the secret key, and cannot be restored without it. Keep a copy of {key} in another place.\n"
    "Conversations and documents in it are not encrypted. Keep it private."
)


class Command(PlatformCommand):
    help = "Write the whole installation to a file. The server may go on running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--without-key", action="store_true", help="leave the home's secret key out")

    def run(self, **options: Any) -> None:
        path, is_given = options["file"], bool(os.environ.get("AGENTPLATFORM_SECRET_KEY"))
        manifest = taking.take(path, with_key=not (is_given or options["without_key"]))
        audit.record(Caller.terminal(0), "backed up", "the installation", f"To {path}")
        self.stdout.write(f"Wrote {path} ({filesizeformat(path.stat().st_size)}).\n{manifest.contents()}")
        key = "AGENTPLATFORM_SECRET_KEY" if is_given else "the home's secret.key"
        self.stdout.write(WITH_KEY if manifest.holds_key else WITHOUT_KEY.format(key=key))
