"""Who sent a request. The admin, DRF and the message endpoints all ask here."""

from datetime import timedelta
from typing import cast

from django.contrib.auth.models import User
from django.core.exceptions import DisallowedHost
from django.db import connection, transaction
from django.http import HttpRequest
from django.utils import timezone

from builder.caller import Caller, Interface, Role
from builder.errors import Forbidden, NotFound, PlatformError, Unauthenticated
from builder.models import ApiKey, Workspace

WORKSPACE = "workspace"
LAST_USE_PRECISION = timedelta(minutes=5)
FIND_KEY = """
    SELECT id, name, prefix, workspace_id, role, agent_id, requests_per_minute, expires_at <= %s, last_used_at > %s
    FROM builder_apikey WHERE digest = %s
"""


def check_host(request: HttpRequest) -> None:
    try:
        request.get_host()
    except DisallowedHost:
        cause = "This server does not answer to that host name. Set AGENTPLATFORM_URL to its public address."
        raise PlatformError(cause, code="wrong_host") from None


def key_holder(request: HttpRequest) -> Caller | None:
    """The holder of the request's API key, or None if it has none. Raises `Unauthenticated` for a wrong one."""
    if not (header := request.META.get("HTTP_AUTHORIZATION", "")):
        return None
    scheme, _, key = header.partition(" ")
    if scheme.lower() == "basic":  # A proxy's own sign-in, which browsers send along.
        return None
    now = timezone.now()
    moments = [connection.ops.adapt_datetimefield_value(moment) for moment in (now, now - LAST_USE_PRECISION)]
    with connection.cursor() as cursor:  # Every turn passes here, and the ORM would cost a fifth of one.
        cursor.execute(FIND_KEY, [*moments, ApiKey.digest_of(key.strip())])
        row = cursor.fetchone()
    if not row or scheme.lower() != "bearer":
        raise Unauthenticated("The API key is wrong or was deleted. Send it as `Authorization: Bearer KEY`.")
    key_id, name, prefix, workspace_id, role, agent_id, per_minute, has_expired, is_use_noted = row
    if has_expired:
        raise Unauthenticated("The API key has expired. An owner of the workspace can extend it or add another.")
    if not is_use_noted:  # After the turn's transaction, so that the key's other turns never wait for its row.
        transaction.on_commit(lambda: ApiKey.objects.filter(pk=key_id).update(last_used_at=now), robust=True)
    scope = {"only_agent_id": agent_id, "requests_per_minute": per_minute}
    return Caller(
        "key", str(key_id), f"API key {name or prefix}", workspace_id, role, address=address_of(request), **scope
    )


def current_workspace(request: HttpRequest, user: User) -> Workspace:
    """The one that `?workspace=` names, or else the one the user last opened, or else their first."""
    workspaces = Workspace.objects.open_to(user)
    if slug := request.GET.get(WORKSPACE):
        if workspace := workspaces.filter(slug=slug).first():
            return workspace
        raise NotFound(f'You are not a member of a workspace "{slug}".')
    if workspace := workspaces.filter(pk=request.session.get(WORKSPACE, 0)).first() or workspaces.first():
        return workspace
    raise Forbidden("You are not a member of any workspace. Ask an owner of one for an invitation.")


def member(request: HttpRequest, user: User) -> Caller:
    return member_in(current_workspace(request, user), request, user, "api")


def member_in(workspace: Workspace, request: HttpRequest, user: User, interface: Interface) -> Caller:
    """A superuser is an owner everywhere."""
    roles = workspace.memberships.filter(user=user).values_list("role", flat=True)
    return Caller(
        "member",
        str(user.pk),
        user.get_username(),
        workspace.pk,
        "owner" if user.is_superuser else cast(Role, roles.first() or "chat"),
        is_operator=user.is_superuser,
        interface=interface,
        address=address_of(request),
    )


def person(request: HttpRequest, user: User) -> Caller:
    """For the audit log, where a user acts outside any workspace."""
    return Caller("member", str(user.pk), user.get_username(), 0, interface="admin", address=address_of(request))


def address_of(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))
