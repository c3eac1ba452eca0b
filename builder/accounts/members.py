"""Changing who belongs to a workspace. It always keeps an owner."""

from collections.abc import Iterable

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower

from builder import audit
from builder.accounts import grants
from builder.caller import Caller
from builder.errors import Conflict, Invalid, Problem
from builder.models import MemberRole, Membership, Workspace

MEANINGS = {
    "chat": "Only talks to agents.",
    "viewer": "Reads agents and conversations, and can talk to agents.",
    "operator": "Also works the inbox and conversations: approvals, takeovers and feedback.",
    "builder": "Also edits and deploys agents, knowledge, connections and secrets.",
    "owner": "Also manages members, API keys and budgets, and reads the audit log.",
}


def of(workspace_id: int) -> QuerySet[Membership]:
    second_factor = Exists(Authenticator.objects.filter(user=OuterRef("user")))
    memberships = Membership.objects.within(workspace_id).select_related("user").order_by(Lower("user__username"))
    return memberships.annotate(has_second_factor=second_factor)


@transaction.atomic
def change_role(caller: Caller, membership: Membership, role: str) -> None:
    caller.require("owner")
    if role not in MemberRole.values:
        raise Invalid(Problem(("role",), f"must be one of {', '.join(MemberRole.values)}"))
    if role == membership.role:
        return
    check_owner_remains(membership)
    audit.record(caller, "changed", membership, f"Role: {membership.role} → {role}")
    membership.role = role
    membership.save(update_fields=["role"])
    grants.cut_back(caller, membership.user)


@transaction.atomic
def remove(caller: Caller, membership: Membership) -> None:
    caller.require("owner")
    check_owner_remains(membership)
    audit.record(caller, "deleted", membership)
    membership.delete()
    grants.cut_back(caller, membership.user)


def check_owner_remains(membership: Membership) -> None:
    Workspace.objects.select_for_update().get(pk=membership.workspace_id)  # Or two owners could remove each other.
    if is_last_owner(membership):
        raise Conflict(last_owner(membership), code="last_owner")


def is_last_owner(membership: Membership, leaving: Iterable[User] = ()) -> bool:
    """`leaving` are others who go at the same time."""
    owners = Membership.objects.within(membership.workspace_id).filter(role="owner", user__is_active=True)
    others = owners.exclude(user__in=[membership.user, *leaving])
    return owners.filter(pk=membership.pk).exists() and not others.exists()


def last_owner(membership: Membership) -> str:
    return f"{membership.user} is the last owner of “{membership.workspace}”. Make somebody else an owner first."
