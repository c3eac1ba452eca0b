import json
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from agentplatform.management import agent_files, deploying
from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder import pipeline, releasing
from builder.importers import reading
from builder.models import Agent
lazy from builder.api.releases import OutcomeSerializer


class Command(PlatformCommand):
    help = "Create or update an agent from an agent file, deploy it and wait. An unchanged file makes no new version."

    def add_arguments(self, parser: CommandParser) -> None:
        agent_files.add_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print the slug, version and warnings as JSON")
        deploying.add_terms(parser)
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        content = agent_files.content_of(options["file"])
        with transaction.atomic():  # A bad file must not leave a new workspace behind.
            caller = operator_in(options["workspace"], create=True)
            found = reading.read(caller, content, options["slug"])
            spec = pipeline.checked(caller, found.data)
        agent = Agent.objects.within(caller.workspace_id).filter(slug=spec.slug).first()
        if not (is_unchanged := releasing.is_served(agent, spec, options["env"])) and not options["override"]:
            deploying.announce_tests(self, spec)
        job: Any = pipeline.wait(found.apply(caller, options["env"], deploying.terms_in(options)))
        if options["json"]:
            self.stdout.write(json.dumps(OutcomeSerializer(job).data))
        else:
            if is_unchanged:
                self.stdout.write("The file is unchanged, so there is no new version.")
            deploying.announce(self, job)
