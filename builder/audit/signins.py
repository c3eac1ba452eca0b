"""What happens to a person's account. The owners of each of their workspaces see it."""

from dataclasses import replace
from functools import partial
from typing import Any

from allauth.mfa import signals as second_factor
from allauth.socialaccount import signals as provider
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.http import HttpRequest
lazy from allauth.account.authentication import get_authentication_records

from builder import access
from builder.audit.entries import record
from builder.caller import Caller

METHODS = {"password": "password", "socialaccount": "single sign-on", "totp": "code", "recovery_codes": "recovery code"}


def about(caller: Caller, user: User, action: str, detail: str = "") -> None:
    for workspace_id in user.memberships.values_list("workspace_id", flat=True) or [0]:
        record(replace(caller, workspace_id=workspace_id), action, "" if caller.id == str(user.pk) else user, detail)


def note(request: HttpRequest, user: User, action: str, detail: str = "") -> None:
    about(access.person(request, user), user, action, detail)


def failed(request: HttpRequest, user: User | None, cause: str) -> None:
    """An unknown name is left out, since people type their password into that field."""
    if user:
        note(request, user, "failed to sign in", cause)
    else:
        stranger = Caller("visitor", "", "Somebody", 0, interface="admin", address=access.address_of(request))
        record(stranger, "failed to sign in", "", cause)


def signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    steps = (METHODS[step.get("type", step["method"])] for step in get_authentication_records(request, user))
    note(request, user, "signed in", f"With {' and '.join(dict.fromkeys(steps)) or 'a link'}")


def wrong_code(request: HttpRequest, user: User, **_: Any) -> None:
    failed(request, user, "Wrong code")


def factor_changed(action: str, kind: str, request: HttpRequest, user: User, authenticator: Any, **_: Any) -> None:
    if authenticator.type == kind:
        note(request, user, action)


def linked(request: HttpRequest, sociallogin: Any, **_: Any) -> None:
    note(request, sociallogin.user, "linked single sign-on", sociallogin.account.get_provider_account().to_str())


def unlinked(request: HttpRequest, socialaccount: Any, **_: Any) -> None:
    note(request, socialaccount.user, "unlinked single sign-on")


def connect() -> None:
    user_logged_in.connect(signed_in)
    second_factor.authentication_failed.connect(wrong_code)
    second_factor.authenticator_added.connect(partial(factor_changed, "turned on two-factor", "totp"), weak=False)
    second_factor.authenticator_removed.connect(partial(factor_changed, "turned off two-factor", "totp"), weak=False)
    new_codes = partial(factor_changed, "made new recovery codes", "recovery_codes")
    second_factor.authenticator_reset.connect(new_codes, weak=False)
    provider.social_account_added.connect(linked)
    provider.social_account_removed.connect(unlinked)
