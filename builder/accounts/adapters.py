"""How django-allauth behaves here. oidc.py has the part for single sign-on."""

from datetime import timedelta
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from builder import crypto, limits
from builder.audit import signins


class Accounts(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "The user name or the password is wrong.",
        "too_many_login_attempts": f"Too many failed attempts. Try again in {limits.SIGN_IN_MINUTES} minutes.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def login(self, request: HttpRequest, user: Any) -> None:
        """Blocking somebody at the provider takes effect only when they next have to go there."""
        super().login(request, user)
        if not user.has_usable_password() and user.socialaccount_set.exists():
            request.session.set_expiry(timedelta(hours=limits.SINGLE_SIGN_ON_HOURS))

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Who has neither a password nor a second factor has nothing to confirm with."""
        if self.request.resolver_match.url_name == "mfa_view_recovery_codes":  # They show once, just after being made.
            return False
        return bool(self.get_reauthentication_methods(self.request.user))

    def is_ajax(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *a: Any, **k: Any
    ) -> None:
        if message_template != "account/messages/logged_in.txt":  # It would wait for the next admin page.
            super().add_message(request, level, message_template, *a, **k)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        user = User.objects.filter(username__iexact=credentials.get("username", "")).first()
        signins.failed(request, user, "Wrong password" if user else "Unknown user name")

    def respond_user_inactive(self, request: HttpRequest, user: Any) -> HttpResponse:
        signins.failed(request, user, "The account is switched off")
        messages.error(request, "This account is switched off. Ask whoever runs this installation.")
        return redirect("account_login")


class SecondFactor(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return crypto.seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        return crypto.unseal(encrypted_text)
