"""Links that make whoever opens them a member, once. Nothing is mailed: the owner passes the link on."""

import secrets
from dataclasses import replace
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from builder import audit, limits, links
from builder.accounts.grants import person_behind
from builder.caller import Caller
from builder.errors import Conflict, NotFound
from builder.models import Invitation, Membership

SPENT = "This invitation was already used, has expired or was withdrawn. Ask for a new one."


def create(caller: Caller, invitation: Invitation) -> str:
    """Save the invitation and return its link."""
    caller.require("owner")
    token = secrets.token_hex(24)
    invitation.workspace_id, invitation.created_by_id = caller.workspace_id, person_behind(caller)
    invitation.digest = Invitation.digest_of(token)
    invitation.expires_at = timezone.now() + timedelta(days=limits.INVITATION_DAYS)
    invitation.save()
    return links.absolute(f"/admin/invitation/{token}/")


def valid() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def find(token: str) -> Invitation:
    if invitation := valid().filter(digest=Invitation.digest_of(token)).first():
        return invitation
    raise NotFound(SPENT)


@transaction.atomic
def accept(caller: Caller, invitation: Invitation, user: User) -> None:
    """It changes no member's role: that would let one take a link that was meant for somebody else."""
    if user.memberships.filter(workspace_id=invitation.workspace_id).exists():
        raise Conflict(f"You are already a member of “{invitation.workspace}”.")
    with audit.watching(None):
        spent, _ = valid().filter(pk=invitation.pk).delete()
        if not spent:
            raise NotFound(SPENT)
        Membership.objects.create(workspace_id=invitation.workspace_id, user=user, role=invitation.role)
    maker = f" from {invitation.created_by}" if invitation.created_by else ""
    detail = f"As {invitation.role}, by the invitation {invitation}{maker}"
    audit.record(replace(caller, workspace_id=invitation.workspace_id), "joined", invitation.workspace, detail)
