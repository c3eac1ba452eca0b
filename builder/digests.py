"""Keyed hashes by which something is recognised later, such as a repeated request. They outlast a key rotation."""

from functools import lru_cache

from django.conf import settings
from django.utils.crypto import salted_hmac

from builder import crypto
from builder.models import Setting

KEPT = "digest_key"


def of(purpose: str, content: str | bytes) -> str:
    return salted_hmac(
        f"agentplatform.{purpose}", content, key_under(settings.SECRET_KEY), algorithm="sha256"
    ).hexdigest()


@lru_cache(maxsize=1)
def key_under(secret_key: str) -> str:
    """It is derived from the installation's first secret key, and from then on stored like any secret."""
    return crypto.unseal(Setting.read(KEPT)) or salted_hmac(KEPT, "", secret_key, algorithm="sha256").hexdigest()


def keep_key() -> None:
    if not Setting.read(KEPT):
        Setting.write(KEPT, crypto.seal(key_under(settings.SECRET_KEY)))
