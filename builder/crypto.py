"""Encryption of stored secrets, with a key derived from the installation's secret key."""

import base64
from functools import lru_cache

from cryptography.fernet import Fernet
from django.conf import settings
from django.utils.crypto import salted_hmac


@lru_cache(maxsize=1)
def cipher(secret_key: str) -> Fernet:
    derived = salted_hmac("agentplatform.secrets", "encryption", secret_key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(derived))


def seal(text: str) -> str:
    return cipher(settings.SECRET_KEY).encrypt(text.encode()).decode() if text else ""


def unseal(sealed: str) -> str:
    return cipher(settings.SECRET_KEY).decrypt(sealed).decode() if sealed else ""
