"""What keys and invitations share: neither gives more than the person behind it has."""

from typing import cast

from django.contrib.auth.models import User

from builder import audit
from builder.caller import ROLES, Caller, Role
from builder.models import ApiKey, Invitation


def person_behind(caller: Caller) -> int | None:
    """The id of the member, or of the one who made the key."""
    if caller.kind == "key":
        return ApiKey.objects.filter(pk=int(caller.id)).values_list("created_by", flat=True).first()
    return int(caller.id) if caller.kind == "member" else None


def role_in(workspace_id: int, user: User) -> Role | None:
    if not user.is_active:
        return None
    if user.is_superuser:
        return "owner"
    membership = user.memberships.filter(workspace_id=workspace_id).first()
    return cast(Role, membership.role) if membership else None


def cut_back(caller: Caller, user: User) -> None:
    """Call it when a user has lost a role."""
    for invitation in Invitation.objects.filter(created_by=user):
        if role_in(invitation.workspace_id, user) != "owner":
            audit.record(caller, "deleted", invitation, f"{user} made it, and is no longer an owner.")
            invitation.delete()
    for key in ApiKey.objects.filter(created_by=user):
        if not (role := role_in(key.workspace_id, user)):
            audit.record(caller, "deleted", key, f"{user} made it, and is no longer a member.")
            key.delete()
        elif ROLES.index(role) < ROLES.index(cast(Role, key.role)):
            audit.record(caller, "changed", key, f"Role: {key.role} → {role}, like that of {user}, who made it.")
            key.role = role
            key.save(update_fields=["role"])
