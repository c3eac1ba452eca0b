"""Encryption of stored secrets, with a key derived from the installation's secret key."""

import base64
from contextlib import suppress
from functools import lru_cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

PREFIX = "gAAAAA"
"""How every sealed text starts: Fernet's version, and the high bytes of a time."""


def keys() -> list[str]:
    """The first seals. The others only read, during a rotation."""
    return [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]


@lru_cache(maxsize=2)
def cipher(*secret_keys: str) -> MultiFernet:
    derived = (salted_hmac("agentplatform.secrets", "encryption", key, algorithm="sha256") for key in secret_keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(each.digest())) for each in derived])


def seal(text: str) -> str:
    return cipher(*keys()).encrypt(text.encode()).decode() if text else ""


def unseal(sealed: str) -> str:
    return cipher(*keys()).decrypt(sealed).decode() if sealed else ""


def reseal(text: str) -> str:
    """Sealed with the first key if another had sealed it, and else unchanged."""
    if others := [key for key in keys() if key != settings.SECRET_KEY]:
        with suppress(InvalidToken):
            return seal(cipher(*others).decrypt(text).decode())
    return text


@lru_cache(maxsize=8)
def fingerprint_of(key: str) -> str:
    """Tells keys apart, and gives none away."""
    return salted_hmac("agentplatform.installation", "fingerprint", key, algorithm="sha256").hexdigest()


def fingerprint() -> str:
    return fingerprint_of(settings.SECRET_KEY)


def fingerprints() -> set[str]:
    return set(map(fingerprint_of, keys()))
