from typing import Any

from django.core.management.base import CommandParser

from agentplatform.management import deploying
from agentplatform.management.base import PlatformCommand, add_workspace_option, agent_of, operator_in
from builder import pipeline


class Command(PlatformCommand):
    help = "Deploy the version that is live in test to production."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        deploying.add_terms(parser)
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        caller = operator_in(options["workspace"], create=False)
        job = pipeline.promote(caller, agent_of(caller, options["slug"]), deploying.terms_in(options))
        deploying.announce(self, pipeline.wait(job))
