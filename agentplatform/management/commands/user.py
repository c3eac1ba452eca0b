from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator as tokens
from django.core.management.base import CommandParser
from django.db import transaction
from django.utils.http import urlsafe_base64_encode

from agentplatform.management.base import PlatformCommand, add_workspace_option, operator_in
from builder import limits, links
from builder.audit import signins
from builder.caller import Caller
from builder.errors import NotFound, PlatformError
from builder.models import MemberRole
from builder.spec.base import suggestion
lazy from builder.api.accounts import InvitationSerializer


class Command(PlatformCommand):
    help = "List the people who can sign in, invite one, or let one back in."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="print everybody, with their roles")
        invite = actions.add_parser("invite", help="print a link that makes whoever opens it a member, once")
        invite.add_argument("--role", choices=MemberRole.values, default="viewer", help="default: %(default)s")
        invite.add_argument("--name", default="", help="who it is for, to recognise it later")
        add_workspace_option(invite)
        actions.add_parser("reset-password", help="print a link that sets a new password, once").add_argument("name")
        actions.add_parser("reset-two-factor", help="turn somebody's second factor off").add_argument("name")

    @transaction.atomic
    def run(self, **options: Any) -> None:
        match options["action"]:
            case "list":
                self.list()
            case "invite":
                self.invite(operator_in(options["workspace"], create=True), name=options["name"], role=options["role"])
            case "reset-password":
                self.reset_password(named(options["name"]))
            case "reset-two-factor":
                self.reset_two_factor(named(options["name"]))

    def list(self) -> None:
        for user in User.objects.order_by("username").prefetch_related("memberships__workspace"):
            facts = ["administrator"] * user.is_superuser + ["cannot sign in"] * (not user.is_active)
            facts += [f"{each.role} in {each.workspace.slug}" for each in user.memberships.all()]
            self.stdout.write(f"{user.username}\t{', '.join(facts) or 'in no workspace'}")

    def invite(self, caller: Caller, **fields: str) -> None:
        serializer = InvitationSerializer(data=fields, context={"caller": caller})
        serializer.checked()
        serializer.save()
        self.stdout.write(serializer.data["link"])

    def reset_password(self, user: User) -> None:
        if not user.is_active:
            raise PlatformError(f"The account {user} is switched off. Switch it on under Users in the admin first.")
        signins.about(Caller.terminal(0), user, "made a password link for")
        path = f"/admin/new-password/{urlsafe_base64_encode(str(user.pk).encode())}/{tokens.make_token(user)}/"
        self.stdout.write(links.absolute(path))
        self.stderr.write(f"Give this link to {user}. It works once, within {limits.PASSWORD_LINK_HOURS} hours.", str)

    def reset_two_factor(self, user: User) -> None:
        if not Authenticator.objects.filter(user=user).delete()[0]:
            raise PlatformError(f"{user} has no second factor.")
        signins.about(Caller.terminal(0), user, "turned off two-factor for")
        self.stdout.write(f"{user} now signs in without a code, and can turn two-factor on again under Your account.")


def named(name: str) -> User:
    if user := User.objects.filter(username=name).first() or User.objects.filter(username__iexact=name).first():
        return user
    raise NotFound(f'There is no user "{name}". {suggestion(name, User.objects.values_list("username", flat=True))}')
