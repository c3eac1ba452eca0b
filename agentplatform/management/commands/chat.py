import logging
import sys
from typing import Any

from django.core.management.base import CommandParser

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder.models import Environment
from runtime.channels import terminal


class Command(PlatformCommand):
    is_watched = False
    help = "Talk to an agent in the terminal. Each line is a message; Ctrl-D ends it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--env", choices=Environment.values, default=Environment.PRODUCTION.value)
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        logging.disable(logging.WARNING)  # A failed turn is shown anyway.
        if not terminal.converse(operator_in(options["workspace"], create=False), options["slug"], options["env"]):
            sys.exit(1)
