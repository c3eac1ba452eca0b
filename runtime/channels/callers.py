"""Who is talking: an API key, a member, or a visitor whom only a signed cookie or a widget's pass identifies."""

import secrets
from http.cookies import SimpleCookie

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.core import signing
from django.http import HttpRequest
from rest_framework.authentication import CSRFCheck

from builder import access
from builder.caller import Caller
from builder.errors import Forbidden, NotFound, Unauthenticated
from builder.models import Workspace
from runtime.channels import passes, rates
from runtime.turns import sql
from runtime.turns.permissions import SIGN_IN

VISITOR_COOKIE = "agentplatform_visitor"


def identify(request: HttpRequest, *, new_visitor: str = "") -> Caller:
    """`new_visitor` is the id for somebody who has none yet. Without it, they get `Unauthenticated`."""
    if caller := access.key_holder(request):
        if request.method == "POST":
            rates.count(request, caller)
        return caller
    if passes.HEADER in request.META:  # Before the login: in a widget, staff are visitors too.
        return admitted(request, passes.holder(request.META[passes.HEADER]))
    if not hasattr(request, "session"):
        request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    if isinstance(user := auth.get_user(request), User):
        try:
            member = access.member(request, user)
        except NotFound, Forbidden:
            pass  # Outside their own workspaces, people are visitors.
        else:
            check_csrf(request)
            return member
    return visitor(request, request.GET.get(access.WORKSPACE, Workspace.DEFAULT), visitor_id(request) or new_visitor)


def key_holder(request: HttpRequest) -> Caller:
    """For the channels that take nothing but an API key."""
    if not request.META.get("HTTP_AUTHORIZATION", "").lower().startswith("bearer "):
        raise Unauthenticated("Send an API key as `Authorization: Bearer KEY`.")
    return identify(request)


def check_csrf(request: HttpRequest) -> None:
    check = CSRFCheck(lambda _: None)  # type: ignore[arg-type]
    check.process_request(request)
    if reason := check.process_view(request, None, (), {}):  # type: ignore[arg-type]
        raise Forbidden(f"The request failed the CSRF check: {reason}", code="csrf_failed")


def check_origin(request: HttpRequest) -> None:
    own_origins = (f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS)
    if request.headers.get("Origin", own_origins[0]) not in own_origins:
        raise Forbidden("The request comes from another site.", code="csrf_failed")


def visitor(request: HttpRequest, workspace: str, known_as: str) -> Caller:
    found = sql.rows("SELECT id FROM builder_workspace WHERE slug = %s", [workspace])
    if not found or not known_as:
        raise Unauthenticated(SIGN_IN)
    return admitted(request, Caller("visitor", known_as, "visitor", found[0][0]))


def admitted(request: HttpRequest, visitor: Caller) -> Caller:
    if request.method in ("POST", "PUT"):
        check_origin(request)
        rates.count(request, visitor)
    return visitor


def visitor_id(request: HttpRequest) -> str:
    try:
        return signing.Signer(salt=VISITOR_COOKIE).unsign(request.COOKIES.get(VISITOR_COOKIE, ""))
    except signing.BadSignature:
        return ""


def new_visitor_id() -> str:
    return secrets.token_hex(16)


def visitor_cookie(known_as: str) -> SimpleCookie:
    cookie = SimpleCookie({VISITOR_COOKIE: signing.Signer(salt=VISITOR_COOKIE).sign(known_as)})
    flags = {"httponly": True, "samesite": "Lax", "secure": settings.SESSION_COOKIE_SECURE}
    cookie[VISITOR_COOKIE].update({"path": settings.SESSION_COOKIE_PATH, "max-age": 365 * 86_400, **flags})  # type: ignore[arg-type]
    return cookie
