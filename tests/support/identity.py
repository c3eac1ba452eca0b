"""An OpenID Connect provider on loopback. It signs in whoever is typed into its form."""

import base64
import hashlib
import secrets
import time
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.routing import Route

CLIENT_ID, CLIENT_SECRET = "agents", "the client's secret"
FORM = """<!doctype html><title>Acme ID</title><form method="post">
<label>Name <input name="name"></label><label>Email <input name="email"></label><button>Allow</button></form>"""


def issuer_of(request):
    return str(request.base_url).rstrip("/")


def identity_provider():
    key, grants = rsa.generate_private_key(65537, 2048), {}

    async def fields(request):
        return dict(parse_qsl((await request.body()).decode()))

    async def discovery(request):
        paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "userinfo_endpoint": "me"}
        urls = {name: f"{issuer_of(request)}/{path}" for name, path in (paths | {"jwks_uri": "keys"}).items()}
        return JSONResponse({"issuer": issuer_of(request), **urls})

    async def keys(request):
        return JSONResponse({"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), True) | {"kid": "1"}]})

    async def authorize(request):
        if request.method == "GET":
            return HTMLResponse(FORM)
        asked, typed, code = request.query_params, await fields(request), secrets.token_hex(8)
        person = {"sub": f"id-{typed['name']}", "preferred_username": typed["name"], "email": typed.get("email", "")}
        grants[code] = asked, person | {"email_verified": "unverified" not in typed}
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}", 303)

    async def token(request):
        sent = await fields(request)
        asked, person = grants[sent["code"]]
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        expected = (CLIENT_SECRET, asked["code_challenge"], asked["redirect_uri"])
        if (sent.get("client_secret"), proof, sent["redirect_uri"]) != expected:
            return JSONResponse({"error": "invalid_client"}, 401)
        claims = {"iss": issuer_of(request), "aud": CLIENT_ID, "iat": int(time.time()), "exp": int(time.time()) + 60}
        id_token = jwt.encode(person | claims, jwt.Key.load(key, "RS256"), "RS256", {"kid": "1"})
        return JSONResponse({"access_token": sent["code"], "token_type": "Bearer", "id_token": id_token})

    async def me(request):
        return JSONResponse(grants[request.headers["Authorization"].removeprefix("Bearer ")][1])

    views = {".well-known/openid-configuration": discovery, "keys": keys, "authorize": authorize, "token": token}
    return Starlette(
        routes=[Route(f"/{path}", view, methods=["GET", "POST"]) for path, view in (views | {"me": me}).items()]
    )


def variables(issuer):
    values = {"ISSUER": issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET, "NAME": "Acme ID"}
    return {f"AGENTPLATFORM_OIDC_{name}": value for name, value in values.items()}
