import difflib
import sys
from typing import Any

from django.core.management.base import CommandParser

from agentplatform.management import agent_files
from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder import drafts, pipeline
from builder.importers import reading
from builder.models import Agent
from builder.spec import files
from builder.spec.base import STORED


class Command(PlatformCommand):
    help = "Check an agent file, and show what applying it would change. It exits with 1 if the live version differs."

    def add_arguments(self, parser: CommandParser) -> None:
        agent_files.add_arguments(parser)
        parser.add_argument("--draft", action="store_true", help="compare it with the draft")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        caller = operator_in(options["workspace"], create=False)
        found = reading.read(caller, agent_files.content_of(options["file"]), options["slug"])
        spec, place = pipeline.checked(caller, found.data), "draft" if options["draft"] else options["env"]
        agent = Agent.objects.within(caller.workspace_id).filter(slug=spec.slug).first()
        present, text = texts_of(agent) if agent else {}, files.write(spec)
        if agent and place != "draft" and [*present.values(), text].count(present["draft"]) == 1:
            self.stderr.write("The draft is not what is live, and apply replaces it too. To see how, add --draft.")
        before, after = present.get(place, "").splitlines(), text.splitlines()
        for line in difflib.unified_diff(before, after, f"{spec.slug} ({place})", options["file"], lineterm=""):
            self.stdout.write(line)
        if before != after:
            sys.exit(1)


def texts_of(agent: Agent) -> dict[str, str]:
    """Its draft and what is live, as `export` writes them, so that layout and comments make no difference."""
    live = {each.environment: drafts.exported(agent, each.environment)[0] for each in agent.deployments.all()}
    with STORED.set(True):
        return {place: files.write(spec) for place, spec in {"draft": drafts.spec_of(agent), **live}.items()}
