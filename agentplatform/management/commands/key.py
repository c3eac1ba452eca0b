from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder.api.credentials import ApiKeySerializer


class Command(PlatformCommand):
    help = "Print a new API key and nothing else. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["create"])
        parser.add_argument("--agent", metavar="SLUG", help="the key can only chat, and only with this agent")
        parser.add_argument("--name", default="", help="what it is for, to recognise it later")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        data = {"name": options["name"], "agent": options["agent"]}
        with transaction.atomic():
            serializer = ApiKeySerializer(data=data, context={"caller": operator_in(options["workspace"], create=True)})
            serializer.checked()
            serializer.save()
        self.stdout.write(serializer.data["key"])
