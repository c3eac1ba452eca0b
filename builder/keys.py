"""A provider's key, as people paste it."""

import msgspec

from builder import addresses
from builder.errors import PlatformError
from builder.registry import ProviderInfo

KEY_CHARACTERS = 8_000


class ServiceAccount(msgspec.Struct):
    """What is needed of Google Cloud's JSON key."""

    client_email: str
    private_key: str
    project_id: str
    private_key_id: str = ""
    token_uri: str = "https://oauth2.googleapis.com/token"


def clean_key(provider: ProviderInfo, key: str) -> str:
    """Without what was copied along with it."""
    key = key.strip().strip("\"'\ufeff\u200b").removeprefix("Bearer ").strip()
    if key and provider.key == "service_account":
        key = compact_account(key)
    if not key.isascii() or not key.isprintable() or len(key) > KEY_CHARACTERS:
        raise PlatformError("A key is one line of plain letters, digits and signs. Copy it again.")
    return key


def compact_account(text: str) -> str:
    try:
        account = msgspec.json.decode(text, type=ServiceAccount)
        account.token_uri = addresses.clean_base_url(account.token_uri)
    except msgspec.DecodeError, UnicodeError, RecursionError, PlatformError:
        needed = "client_email, private_key and project_id"
        raise PlatformError(f"The key must be a service account's whole JSON file, with {needed}.") from None
    return msgspec.json.encode(account).decode()
