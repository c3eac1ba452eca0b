"""Single sign-on. It is imported on first use: as an installed app, the provider would slow every command down.

A person is known by the provider's id for them. An email address never finds an account, verified or not.
"""

import logging
import re
import ssl
from functools import partial
from itertools import count
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers import registry
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView, OAuth2LoginView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404, HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from builder import access, links
from builder.accounts import invitations
from builder.accounts.entrance import INVITATION, home_of
from builder.accounts.pages import provider
from builder.audit import signins
from builder.errors import PlatformError

log = logging.getLogger(__name__)


class Exchange(OpenIDConnectOAuth2Adapter):
    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        """A proxy may change the request's host and scheme, and the provider knows only the public ones."""
        path = reverse("oidc_callback")
        if settings.CONFIGURED_URL:
            return links.absolute(path.removeprefix(settings.PREFIX))
        return request.build_absolute_uri(path)


class Provider(OpenIDConnectProvider):
    oauth2_adapter_class = Exchange


registry.register(Provider)


def exchange(request: HttpRequest) -> Exchange:
    if not (configured := provider()):
        raise Http404
    return Exchange(request, configured["provider_id"])


@require_POST
def start(request: HttpRequest) -> Any:
    return OAuth2LoginView.adapter_view(exchange(request))(request)


@require_GET
def callback(request: HttpRequest) -> Any:
    return OAuth2CallbackView.adapter_view(exchange(request))(request)


class SingleSignOn(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> Any:
        """It trusts the authorities that the system trusts, as requests to models do. A company may have its own."""
        session, system = super().get_requests_session(), ssl.get_default_verify_paths()  # type: ignore[no-untyped-call]
        session.request = partial(session.request, verify=system.cafile or system.capath or True)
        return session

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Somebody new gets an account only if they come from an invitation's page."""
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        if not (invitation := invitations.valid().filter(pk=request.session.pop(INVITATION, 0)).first()):
            name = sociallogin.user.email or sociallogin.account.uid
            signins.failed(request, None, f"Single sign-on as {name}, who has no account here")
            turn_back(
                request,
                f"No account here is linked to you at {sociallogin.provider.name}. If you have one, sign in with its "
                "password and link it under Your account. If not, ask an owner for an invitation.",
            )
        verified = [address.email for address in sociallogin.email_addresses if address.verified]
        user = User(username=free_name(sociallogin.user), email=next(iter(verified), ""), is_staff=True)
        user.set_unusable_password()
        try:
            with transaction.atomic():
                user.save()
                invitations.accept(access.person(request, user), invitation, user)
                sociallogin.connect(request, user)
        except PlatformError as error:
            turn_back(request, error.message)
        sociallogin.state["next"] = home_of(invitation.workspace)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        if exception:
            log.warning("Single sign-on failed: %s", exception)
        if "code" in request.GET and "state" in (extra_context or {}):
            signins.failed(request, None, "Single sign-on did not succeed")
        advice = "The server's log has the cause." if exception else "Please try again."
        turn_back(request, f"Signing in with {provider.name} did not succeed. {advice}")


def turn_back(request: HttpRequest, cause: str) -> NoReturn:
    messages.error(request, cause)
    raise ImmediateHttpResponse(redirect("mfa_index" if request.user.is_authenticated else "account_login"))


def free_name(claimed: User) -> str:
    wanted = re.sub(r"[^\w.@+-]", "", claimed.username or claimed.email.partition("@")[0])[:140] or "member"
    names = (f"{wanted}{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
