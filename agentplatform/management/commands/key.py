from datetime import timedelta
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction
from django.utils import timezone

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder import limits
from builder.api.accounts import ApiKeySerializer
from builder.caller import ROLES, Caller
from builder.errors import NotFound, PlatformError
from builder.models import ApiKey


class Command(PlatformCommand):
    help = "Create, list or revoke API keys."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new key and nothing else; it cannot be shown again")
        create.add_argument("--agent", metavar="SLUG", help="the key can only chat, and only with this agent")
        create.add_argument("--role", choices=ROLES, help="default: builder")
        create.add_argument("--name", default="", help="what it is for, to recognise it later")
        create.add_argument("--days", type=int, help="until it expires; default: never")
        create.add_argument("--requests-per-minute", type=int, metavar="N", help="default: no limit")
        actions.add_parser("list", help="print each key's start, role, expiry, last use and name")
        revoke = actions.add_parser("revoke", help="stop a key from working, at once")
        revoke.add_argument("start", help="the key's first nine characters, as `key list` prints them")
        for action in actions.choices.values():
            add_workspace_option(action)

    @transaction.atomic
    def run(self, **options: Any) -> None:
        caller = operator_in(options["workspace"], create=options["action"] == "create")
        match options["action"]:
            case "create":
                self.create(caller, options)
            case "list":
                self.list(caller)
            case "revoke":
                self.revoke(caller, options["start"].strip())

    def create(self, caller: Caller, options: dict[str, Any]) -> None:
        data = {
            name: options[name]
            for name in ("name", "role", "agent", "requests_per_minute")
            if options[name] is not None
        }
        if (days := options["days"]) is not None:
            if not 1 <= days <= limits.KEY_DAYS:
                raise PlatformError(f"--days must be from 1 to {limits.KEY_DAYS}.")
            data["expires_at"] = timezone.now() + timedelta(days=days)
        serializer = ApiKeySerializer(data=data, context={"caller": caller})
        serializer.checked()
        serializer.save()
        self.stdout.write(serializer.data["key"])

    def list(self, caller: Caller) -> None:
        for key in ApiKey.objects.within(caller.workspace_id).select_related("agent"):
            role = f"chat with {key.agent.slug}" if key.agent else key.role
            expiry = (
                f"{'expired' if key.has_expired else 'expires'} {key.expires_at:%F}"
                if key.expires_at
                else "never expires"
            )
            use = f"last used {key.last_used_at:%F}" if key.last_used_at else "never used"
            self.stdout.write("\t".join([key.prefix, role, expiry, use, key.name]))

    def revoke(self, caller: Caller, start: str) -> None:
        match list(ApiKey.objects.within(caller.workspace_id).filter(prefix=start[:9])):
            case []:
                raise NotFound("No key of this workspace starts like that. `agentplatform key list` prints them.")
            case [key]:
                key.delete()
                self.stdout.write(f"Revoked {key}")
            case _:
                raise PlatformError("Several keys start like that. Delete the one that you mean in the admin.")
