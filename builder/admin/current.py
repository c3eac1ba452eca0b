"""Who is using the admin, and in which workspace."""

from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest

from builder import access
from builder.caller import Caller, Role
from builder.errors import PlatformError
from builder.models import Workspace


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def workspace_of(request: HttpRequest) -> Workspace:
    """Looked up once per request. Raises `PlatformError` if the user has none."""
    if "workspace" not in vars(request):
        vars(request)["workspace"] = access.current_workspace(request, user_of(request))
    return cast(Workspace, vars(request)["workspace"])


def caller_of(request: HttpRequest) -> Caller:
    if "caller" not in vars(request):
        vars(request)["caller"] = access.member_in(workspace_of(request), request, user_of(request), "admin")
    return cast(Caller, vars(request)["caller"])


def has_role(request: HttpRequest, role: Role) -> bool:
    """False outside any workspace: the pages that need none ask too, for their menu."""
    try:
        return request.user.is_authenticated and caller_of(request).has(role)
    except PlatformError:
        return False
