from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from agentplatform.management.hidden_input import read_hidden
from builder.api.credentials import SecretSerializer
from builder.models import Secret


class Command(PlatformCommand):
    help = "Store a secret for tools, or replace the one of that name. The value comes from standard input."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["set"])
        parser.add_argument("name", metavar="NAME")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        data = {"name": options["name"], "value": read_hidden("Value: ")}
        with transaction.atomic():
            caller = operator_in(options["workspace"], create=True)
            existing = Secret.objects.within(caller.workspace_id).filter(name=data["name"]).first()
            serializer = SecretSerializer(existing, data, context={"caller": caller})
            serializer.checked()
            secret = serializer.save()
        self.stdout.write(f'Stored the secret "{secret}".')
