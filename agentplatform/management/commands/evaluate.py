import logging
import sys
from typing import Any

import msgspec
from django.core.management.base import CommandParser

from agentplatform.management import deploying
from agentplatform.management.base import PlatformCommand, add_workspace_option, agent_of, operator_in
from builder import drafts, pipeline, testing
from builder.models import Environment


class Command(PlatformCommand):
    help = "Run the tests of an agent's live version. It exits with 1 if one fails that is not advisory."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--env", choices=Environment.values, help="default: production, or else test, or the draft")
        which.add_argument("--draft", action="store_true", help="test the draft")
        parser.add_argument("--json", action="store_true", help="print the results, with their traces, as JSON")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        logging.disable(logging.WARNING)  # The results name each failure.
        caller = operator_in(options["workspace"], create=False)
        agent = agent_of(caller, options["slug"])
        version = None if options["draft"] else drafts.exported(agent, options["env"])[1]
        deploying.announce_tests(self, version.spec if version else drafts.spec_of(agent))
        results = testing.results_of(pipeline.wait(pipeline.evaluate(caller, agent, version)))
        if options["json"]:
            self.stdout.write(msgspec.json.encode(results).decode())
        else:
            for result in results:
                verdict = "pass" if not result.faults else "warn" if result.advisory else "FAIL"
                self.stdout.write("\n      ".join([f"{verdict}  {result.name}", *result.faults]))
            self.stdout.write(testing.summary(results) if results else f'"{agent}" has no tests.')
        if not testing.passed(results):
            sys.exit(1)
