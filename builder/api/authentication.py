from django.contrib.auth.models import AnonymousUser, User
from rest_framework.authentication import SessionAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from builder import access
from builder.caller import Caller, Needs


class CallerAuthentication(SessionAuthentication):
    """An API key or the browser's login. `request.auth` is the `Caller`."""

    def authenticate(self, request: Request) -> tuple[User | AnonymousUser, Caller] | None:
        if caller := access.key_holder(request._request):
            return AnonymousUser(), caller
        if signed_in := super().authenticate(request):
            return signed_in[0], access.member(request._request, signed_in[0])
        return None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasRole(BasePermission):
    """Reading needs a viewer and changing a builder, unless the view's `needs` names other roles."""

    def has_permission(self, request: Request, view: object) -> bool:
        if isinstance(request.auth, Caller):
            request.auth.require(getattr(view, "needs", Needs()).role_for(request.method))
            return True
        return False
