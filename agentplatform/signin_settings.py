"""The settings for signing in, most of which django-allauth reads."""

import os
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from builder import limits


def oidc_providers() -> list[dict[str, Any]]:
    issuer, client_id, secret, name = (
        os.environ.get(f"AGENTPLATFORM_OIDC_{part}", "").strip()
        for part in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "NAME")
    )
    if not (issuer or client_id or secret):
        return []
    if not (issuer and client_id):
        raise ImproperlyConfigured("Single sign-on needs AGENTPLATFORM_OIDC_ISSUER and AGENTPLATFORM_OIDC_CLIENT_ID.")
    issuer = issuer.removesuffix("/.well-known/openid-configuration").rstrip("/")
    parts = urlsplit(issuer)
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not (is_local or (parts.scheme == "https" and parts.hostname)):
        raise ImproperlyConfigured(f"AGENTPLATFORM_OIDC_ISSUER must look like https://id.example.com, not {issuer}.")
    return [
        {
            "provider_id": issuer,  # Accounts are linked under it, so another provider's ids never match them.
            "name": name or parts.hostname,
            "client_id": client_id,
            "secret": secret,
            "settings": {"server_url": issuer, "oauth_pkce_enabled": True},
        }
    ]


AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_RESET_TIMEOUT = limits.PASSWORD_LINK_HOURS * 3600
# Attempts are counted here. A cache that is full drops entries, so it has more room than guessing can fill.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "builder_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

ACCOUNT_ADAPTER = "builder.accounts.adapters.Accounts"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_RATE_LIMITS = {
    "login": None,
    "login_failed": (
        f"{limits.SIGN_IN_FAILURES_PER_ADDRESS}/{limits.SIGN_IN_MINUTES}m/ip,"
        f"{limits.SIGN_IN_FAILURES_PER_USER}/{limits.SIGN_IN_MINUTES}m/key"
    ),
}

MFA_ADAPTER = "builder.accounts.adapters.SecondFactor"
MFA_TOTP_ISSUER = "agentplatform"
MFA_TOTP_TOLERANCE = 1
MFA_RECOVERY_CODES_SHOW_ONCE = True

SOCIALACCOUNT_ADAPTER = "builder.accounts.oidc.SingleSignOn"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": oidc_providers()}}
SOCIALACCOUNT_REQUESTS_TIMEOUT = limits.FETCH_SECONDS
