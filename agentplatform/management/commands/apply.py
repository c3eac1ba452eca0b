import json
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from agentplatform.management import deploying
from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder import limits, pipeline
from builder.errors import PlatformError
from builder.importers import archives, reading
from builder.models import Environment
lazy from builder.api.releases import OutcomeSerializer


class Command(PlatformCommand):
    help = "Create or update an agent from an agent file, deploy it and wait. An unchanged file makes no new version."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", metavar="FILE", help="an agent file, or an export from EDDI or Rowboat; - for standard input"
        )
        parser.add_argument("--slug", default="", help="in place of the slug that the file gives or implies")
        parser.add_argument(
            "--env", choices=Environment.values, default=Environment.PRODUCTION.value, help="default: %(default)s"
        )
        parser.add_argument("--json", action="store_true", help="print the slug, version and warnings as JSON")
        deploying.add_terms(parser)
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        content = content_of(options["file"])
        with transaction.atomic():  # A bad file must not leave a new workspace behind.
            caller = operator_in(options["workspace"], create=True)
            found = reading.read(caller, content, options["slug"])
            pipeline.checked(caller, found.data)
        job: Any = pipeline.wait(found.apply(caller, options["env"], deploying.terms_in(options)))
        if options["json"]:
            self.stdout.write(json.dumps(OutcomeSerializer(job).data))
        else:
            deploying.announce(self, job)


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
