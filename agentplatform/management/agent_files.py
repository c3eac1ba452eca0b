"""What the commands that read an agent file share."""

import sys
from pathlib import Path

from django.core.management.base import CommandParser

from builder import limits
from builder.errors import PlatformError
from builder.importers import archives
from builder.models import Environment


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="an agent file, or an export from EDDI or Rowboat; - for standard input"
    )
    parser.add_argument("--slug", default="", help="in place of the slug that the file gives or implies")
    parser.add_argument(
        "--env", choices=Environment.values, default=Environment.PRODUCTION.value, help="default: %(default)s"
    )


def content_of(name: str) -> bytes:
    most = limits.AGENT_FILE_BYTES + 1
    if name == "-":
        return sys.stdin.buffer.read(most)
    try:
        if any(Path(name).glob("*.descriptor.json")):
            return archives.pack(Path(name))
        with Path(name).open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise PlatformError(f"{name} cannot be read: {error.strerror}.") from None
