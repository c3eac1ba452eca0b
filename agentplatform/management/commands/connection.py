from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from agentplatform.management.hidden_input import read_hidden
from builder.api.credentials import ConnectionSerializer
from builder.models import Connection
from builder.registry import PROVIDERS


class Command(PlatformCommand):
    help = "Store a connection to a model provider, or update the one of that name. The key comes from standard input."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["set"])
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--provider", metavar="P", help=f"{', '.join(PROVIDERS)}; needed for a new connection")
        parser.add_argument("--base-url", metavar="URL", help="such as http://localhost:11434/v1")
        parser.add_argument("--model", metavar="M", help="for agents that name no model")
        parser.add_argument(
            "--default", action="store_const", const=True, dest="is_default", help="make it the default"
        )
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        fields = ("name", "provider", "base_url", "model", "is_default")
        data = {field: options[field] for field in fields if options[field] is not None}
        key = read_hidden("API key (Enter for none, or to keep the stored one): ")
        with transaction.atomic():
            caller = operator_in(options["workspace"], create=True)
            existing = Connection.objects.within(caller.workspace_id).filter(name=data["name"]).first()
            if existing and data.get("provider", existing.provider) != existing.provider:
                data = {"base_url": "", "model": "", **data}
            moved = existing and data.get("base_url", existing.base_url).rstrip("/") != existing.base_url
            if key or moved:  # The stored key never follows to another address.
                data["key"] = key
            serializer = ConnectionSerializer(existing, data, partial=bool(existing), context={"caller": caller})
            serializer.checked()
            connection = serializer.save()
        notes = [connection.url, "with a key" if connection.sealed_key else "without a key"]
        notes += ["the default"] if connection.is_default else []
        self.stdout.write(f'Stored the connection "{connection}": {", ".join(notes)}.')
