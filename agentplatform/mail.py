"""The mail server, from `EMAIL_URL`. Settings import this."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured
from yarl import URL

from builder import limits

SCHEMES = {"smtp": {}, "smtp+tls": {"use_tls": True}, "smtps": {"use_ssl": True}, "smtp+ssl": {"use_ssl": True}}
WRONG = "EMAIL_URL must look like smtp+tls://user:password@host:587, or start with smtps:// or smtp://."


def mailers(address: str) -> dict[str, Any]:
    if not address.strip():
        return {}
    try:
        url = URL(address.strip())
    except ValueError:
        raise ImproperlyConfigured(WRONG) from None
    if url.scheme not in SCHEMES or not url.host or url.query:
        raise ImproperlyConfigured(WRONG)
    server = {"host": url.host, "port": url.explicit_port, "username": url.user, "password": url.password}
    return {"default": {"OPTIONS": server | SCHEMES[url.scheme] | {"timeout": limits.NOTICE_SECONDS}}}
