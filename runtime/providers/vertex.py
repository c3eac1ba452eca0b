"""Gemini on Google Cloud. The key is a service account's JSON; the host's own credentials are never used."""

import asyncio
import time
from urllib.parse import urlencode

import jwt
import msgspec
from msgspec import Struct

from builder.keys import ServiceAccount
from runtime.providers import wire
from runtime.providers.base import Endpoint
from runtime.providers.failures import ModelFailure
from runtime.providers.gemini import Gemini, for_chat

GLOBAL = "https://aiplatform.googleapis.com"
SCOPE = "https://www.googleapis.com/auth/cloud-platform"
TOKEN_SECONDS = 3600
RENEW_EARLY_SECONDS = 300
read_account = msgspec.json.Decoder(ServiceAccount).decode


class Token(Struct):
    access_token: str
    expires_in: float = TOKEN_SECONDS


class Published(Struct):
    name: str


class Catalogue(Struct, rename="camel"):
    publisher_models: list[Published] = []


class Vertex(Gemini):
    PUBLISHER = "google/"

    def __init__(self) -> None:
        super().__init__()
        self.tokens: dict[str, tuple[str, float]] = {}
        """By key: the access token, and when to renew it."""

    def root(self, endpoint: Endpoint) -> str:
        where = f"projects/{project_of(endpoint)}/locations/{endpoint.option('location')}"
        return f"{host_of(endpoint)}/v1/{where}/endpoints/openapi"

    async def headers(self, endpoint: Endpoint, seconds: float) -> dict[str, str]:
        access_token, renew_at = self.tokens.get(endpoint.key, ("", 0))
        if (now := time.time()) >= renew_at:
            token = await sign_in(endpoint, seconds)
            self.tokens = {key: each for key, each in self.tokens.items() if each[1] > now}
            access_token = token.access_token
            self.tokens[endpoint.key] = access_token, now + token.expires_in - RENEW_EARLY_SECONDS
        return wire.bearer(access_token)

    async def models(self, endpoint: Endpoint, seconds: float) -> list[str]:
        url = f"{host_of(endpoint)}/v1beta1/publishers/google/models?pageSize=100"
        catalogue = await wire.fetch(endpoint, url, await self.headers(endpoint, seconds), Catalogue, seconds)
        return [name for name in for_chat([each.name for each in catalogue.publisher_models]) if "gemini" in name]


def project_of(endpoint: Endpoint) -> str:
    return endpoint.option("project") or read_account(endpoint.key).project_id


def host_of(endpoint: Endpoint) -> str:
    location = endpoint.option("location")
    if endpoint.url != GLOBAL or location == "global":
        return endpoint.url
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{location}-aiplatform.googleapis.com"


async def sign_in(endpoint: Endpoint, seconds: float) -> Token:
    """Trade a signed claim for an access token, as RFC 7523 has it."""
    account, now = read_account(endpoint.key), int(time.time())
    claims = {"iss": account.client_email, "scope": SCOPE, "aud": account.token_uri, "iat": now}
    claims["exp"] = now + TOKEN_SECONDS
    try:  # Reading an RSA key takes tens of milliseconds.
        key = await asyncio.to_thread(jwt.Key.load, account.private_key, "RS256")
        claim = jwt.encode(claims, key, "RS256", {"kid": account.private_key_id})
    except jwt.PyJWTError, ValueError, TypeError:
        raise ModelFailure("the service account's private key cannot be read", "model_auth") from None
    form = urlencode({"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": claim}).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    return await wire.fetch(endpoint, account.token_uri, headers, Token, seconds, form)
