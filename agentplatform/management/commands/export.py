from typing import Any

from django.core.management.base import CommandParser

from agentplatform.management.base import PlatformCommand, add_workspace_option, agent_of, operator_in
from builder import drafts
from builder.models import Environment
from builder.spec import files


class Command(PlatformCommand):
    help = "Print the agent file of an agent's live version, or of its draft if it is not deployed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--env", choices=Environment.values, help="default: production, or else test")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        agent = agent_of(operator_in(options["workspace"], create=False), options["slug"])
        spec, version = drafts.exported(agent, options["env"])
        if not version:
            self.stderr.write(f'"{agent}" is not deployed, so this is its draft.')
        self.stdout.write(files.write(spec), ending="")
