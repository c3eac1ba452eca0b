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
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--env", choices=Environment.values, help="default: production, or else test")
        which.add_argument("--draft", action="store_true", help="print the draft, with what was edited in the admin")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        agent = agent_of(operator_in(options["workspace"], create=False), options["slug"])
        spec, version = (drafts.spec_of(agent), None) if options["draft"] else drafts.exported(agent, options["env"])
        if not version and not options["draft"]:
            self.stderr.write(f'"{agent}" is not deployed, so this is its draft.')
        self.stdout.write(files.write(spec), ending="")
