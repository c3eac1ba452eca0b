from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from agentplatform.management.hidden_input import read_hidden
from builder.api.credentials import ConnectionSerializer
from builder.errors import NotFound, PlatformError
from builder.models import Connection
from builder.registry import PROVIDERS


class Command(PlatformCommand):
    help = "Store, update or test a connection to a model provider. The key comes from standard input."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["set", "test"])
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--provider", metavar="P", help=f"{', '.join(PROVIDERS)}; needed for a new connection")
        parser.add_argument("--base-url", metavar="URL", help="such as http://localhost:8080/v1")
        parser.add_argument("--model", metavar="M", help="for agents that name no model")
        parser.add_argument(
            "--option", metavar="NAME=VALUE", action="append", default=[], help="such as location=europe-west4"
        )
        parser.add_argument(
            "--default", action="store_const", const=True, dest="is_default", help="make it the default"
        )
        for side in ("input", "output"):
            parser.add_argument(f"--{side}-price", metavar="USD", help="for a million tokens; default: the list price")
        add_workspace_option(parser)

    def run(self, **options: Any) -> None:
        if options["action"] == "test":
            self.test(options["workspace"], options["name"])
        else:
            self.store(options)

    def test(self, workspace: str, name: str) -> None:
        connections = Connection.objects.within(operator_in(workspace, create=False).workspace_id)
        if not (connection := connections.filter(name=name).first()):
            raise NotFound(f'There is no connection "{name}".')
        if not (trial := connection.test()).works:
            raise PlatformError(trial.message)
        self.stdout.write("\n".join([trial.message, *trial.models]))

    def store(self, options: dict[str, Any]) -> None:
        fields = ("name", "provider", "base_url", "model", "is_default", "input_price", "output_price")
        data = {field: options[field] for field in fields if options[field] is not None}
        key = read_hidden("API key (Enter for none, or to keep the stored one): ")
        with transaction.atomic():
            caller = operator_in(options["workspace"], create=True)
            existing = Connection.objects.within(caller.workspace_id).filter(name=data["name"]).first()
            if existing and data.get("provider", existing.provider) != existing.provider:
                data = {"base_url": "", "model": "", **data}
            elif existing:
                data["options"] = existing.options
            data["options"] = data.get("options", {}) | dict(each.partition("=")[::2] for each in options["option"])
            moved = existing and data.get("base_url", existing.base_url).rstrip("/") != existing.base_url
            if key or moved:  # The stored key never follows to another address.
                data["key"] = key
            serializer = ConnectionSerializer(existing, data, partial=bool(existing), context={"caller": caller})
            serializer.checked()
            connection = serializer.save()
        notes = [connection.url or connection.model, "with a key" if connection.sealed_key else "without a key"]
        notes += ["the default"] if connection.is_default else []
        self.stdout.write(f'Stored the connection "{connection}": {", ".join(notes)}.')
