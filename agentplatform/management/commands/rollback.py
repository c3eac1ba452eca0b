from typing import Any

from django.core.management.base import CommandParser

from agentplatform.management.base import PlatformCommand, add_workspace_option, agent_of, operator_in
from builder import releasing
from builder.models import Environment


class Command(PlatformCommand):
    help = "End an agent's canary, or else make its previous version live again. It runs no tests and keeps the draft."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument(
            "--env", choices=Environment.values, default=Environment.PRODUCTION.value, help="default: %(default)s"
        )
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        caller = operator_in(options["workspace"], create=False)
        version = releasing.roll_back(caller, agent_of(caller, options["slug"]), options["env"])
        self.stdout.write(f'Version {version.number} of "{version.agent}" is live in {options["env"]}.')
