import os
from typing import Any

from django.core.management.base import CommandParser

from agentplatform.examples import agents, flights, football, invoices, trains
from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder import links, pipeline
from builder.errors import PlatformError
from builder.models import Secret, Workspace

SECRETS = {flights.SECRET: "flights", football.SECRET: "fixtures", invoices.SECRET: "invoices"}


class Command(PlatformCommand):
    help = "Deploy the example agents on the default connection. AGENT_GOAL and GOAL_CATEGORIES set up their chooser."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--serve-trains", action="store_true", help="run the train service, and deploy nothing")
        parser.add_argument("--trains-port", type=int, default=trains.PORT, metavar="PORT", help="default: %(default)s")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        if not 0 < (port := options["trains_port"]) < 65536:
            raise PlatformError("--trains-port must be from 1 to 65535.")
        if options["serve_trains"]:
            self.serve_trains(port)
        else:
            self.deploy(options["workspace"], port)

    def deploy(self, workspace: str, port: int) -> None:
        agent_files = agents.agent_files(os.environ, port)
        caller = operator_in(workspace, create=True)
        jobs: list[Any] = [pipeline.wait(pipeline.apply(caller, data)) for data in agent_files]
        for warning in dict.fromkeys(warning for job in jobs for warning in job.warnings):
            self.stderr.write(f"Warning: {warning}")
        for job in jobs:
            self.stdout.write(f"{job.agent.name:<14}{links.absolute(links.chat_path(job.agent))}")

        self.stdout.write("\nMatch day needs its train service. Start it in another terminal:")
        self.stdout.write(f"    {agents.trains_command(port)}")
        self.name_missing_secrets(caller.workspace_id, workspace)

    def name_missing_secrets(self, workspace_id: int, workspace: str) -> None:
        stored = set(Secret.objects.within(workspace_id).values_list("name", flat=True))
        option = "" if workspace == Workspace.DEFAULT else f" --workspace {workspace}"
        if missing := {name: what for name, what in SECRETS.items() if name not in stored}:
            self.stdout.write("\nThese are sample data until you store a key. Environment variables are not read.")
        for name, what in missing.items():
            self.stdout.write(f"    {what:<10}agentplatform secret set {name}{option}")

    def serve_trains(self, port: int) -> None:
        try:
            server = trains.server(port)
        except OSError as error:
            advice = "To use another, give --trains-port both here and when you deploy the examples."
            raise PlatformError(f"Cannot listen on port {port}: {error.strerror}. {advice}") from None
        with server:
            print(f"The train service is at http://127.0.0.1:{port}. Press Ctrl-C to stop.", flush=True)
            server.serve_forever()
