from typing import Any

from django.core.management.base import CommandParser

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder import drafts
from builder.errors import NotFound
from builder.models import Agent, Environment
from builder.spec import files
from builder.spec.base import suggestion


class Command(PlatformCommand):
    help = "Print the agent file of an agent's live version, or of its draft if it is not deployed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--env", choices=Environment.values, help="default: production, or else test")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        caller, slug = operator_in(options["workspace"], create=False), options["slug"]
        agents = Agent.objects.filter(workspace_id=caller.workspace_id, staged_by=None)
        if not (agent := agents.filter(slug=slug).first()):
            raise NotFound(f'There is no agent "{slug}". {suggestion(slug, agents.values_list("slug", flat=True))}')
        spec, version = drafts.exported(agent, options["env"])
        if not version:
            self.stderr.write(f'"{agent}" is not deployed, so this is its draft.')
        self.stdout.write(files.write(spec), ending="")
