"""Gemini's Chat Completions endpoints."""

import json
import re
from functools import cache
from urllib.parse import parse_qs

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from starlette.responses import JSONResponse

from tests.providers.vendors.base import Trouble, require
from tests.providers.vendors.openai import Compatible, model_list
from tests.support import model_server

SCHEMA_KEYS = {"type", "description", "nullable", "enum", "items", "properties", "required", "anyOf", "pattern"}
SCHEMA_KEYS |= {"minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"}


def error(code, status, message):
    return code, [{"error": {"code": code, "message": message, "status": status}}]


def check_schema(schema):
    require(schema.keys() <= SCHEMA_KEYS, f"unknown name in {schema}")
    require(
        "anyOf" in schema or schema["type"] in ("object", "array", "string", "number", "integer", "boolean"), "type"
    )
    require(schema.get("type") != "array" or "items" in schema, "items: missing field")
    require(all(isinstance(value, str) for value in schema.get("enum", ())), "enum: only for strings")
    require(set(schema.get("required", ())) <= set(schema.get("properties", ())), "required: property is not defined")
    for part in [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]:
        if part:
            check_schema(part)


class Gemini(Compatible):
    PROVIDER, MODEL, PATH, PRICE = "gemini", "gemini-3.5-flash", "/v1beta/openai", 0.0024
    MODELS = ["gemini-3.5-flash", "gemini-2.5-pro"]
    LISTED = ["gemini-2.5-pro", "gemini-embedding-001", "imagen-4.0", "gemini-3.5-flash"]
    ERRORS = {
        "key": error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        "busy": error(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
        "model": error(404, "NOT_FOUND", "The model is not found, or is not supported for generateContent."),
        "window": error(400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed."),
    }
    CALL_KEYS = Compatible.CALL_KEYS | {"extra_content"}

    def routes(self):
        listed = self.listing(model_list(*(f"models/{name}" for name in self.LISTED)))
        return {f"POST {self.PATH}/chat/completions": self.chat, f"GET {self.PATH}/models": listed}

    def checked_messages(self, body):
        for function in (tool["function"] for tool in body.get("tools", ())):
            require(re.match(r"[A-Za-z_]", function["name"]), "a name must start with a letter or an underscore")
            if schema := function.get("parameters"):
                require(schema.get("properties"), "properties should be non-empty for OBJECT type")
                require(all(map(str.isidentifier, schema["properties"])), "invalid parameter name")
                check_schema(schema)
        for message in body["messages"]:
            require(message.get("content", "absent"), "it has an empty text parameter")
            for call in message.get("tool_calls", ())[:1]:
                signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
                require(signature in (f"for {call['id']}", "skip_thought_signature_validator"), "thought_signature")
        return super().checked_messages(body)

    def deltas(self, reply):
        """Calls come whole and without an index, and only the first is signed."""
        calls = [model_server.tool_call(*call) for call in reply.calls]
        for call in calls[:1]:
            call["extra_content"] = {"google": {"thought_signature": f"for {call['id']}"}}
        return [{"content": piece} for piece in reply.pieces] + [{"tool_calls": [call]} for call in calls]

    def usage(self):
        return super().usage() | {"completion_tokens": 40}  # The rest was spent on thinking.


@cache
def private_key():
    return rsa.generate_private_key(65537, 2048)


class Vertex(Gemini):
    PROVIDER, PATH, OPTIONS = "gemini-vertex", "", {"location": "europe-west4"}
    ERRORS = Gemini.ERRORS | {
        "key": (400, {"error": "invalid_grant", "error_description": "Invalid grant: account not found"}),
        "token": error(401, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
    }

    def __init__(self, origin):
        super().__init__(origin)
        self.key = self.key_of("agents@shop.iam.gserviceaccount.com")
        self.sign_ins, self.token_seconds = 0, 3599

    def key_of(self, email):
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        account = {"type": "service_account", "project_id": "our-shop", "client_email": email}
        account |= {"private_key": private_key().private_bytes(*form).decode(), "token_uri": f"{self.origin}/token"}
        return json.dumps(account, indent=2)

    def routes(self):
        listed = {"publisherModels": [{"name": f"publishers/google/models/{name}"} for name in self.LISTED]}
        return {
            "POST /token": self.sign_in,
            "POST /v1/projects/our-shop/locations/europe-west4/endpoints/openapi/chat/completions": self.chat,
            "GET /v1beta1/publishers/google/models": self.listing(listed),
        }

    async def sign_in(self, request):
        require(request.headers["content-type"] == "application/x-www-form-urlencoded", "the body must be a form")
        form = parse_qs((await request.body()).decode())
        require(form["grant_type"] == ["urn:ietf:params:oauth:grant-type:jwt-bearer"], "unsupported_grant_type")
        public_key = jwt.Key.load(private_key().public_key(), "RS256")
        claims = jwt.decode(form["assertion"][0], public_key, ["RS256"], audience=str(request.url))
        require(claims["scope"] == "https://www.googleapis.com/auth/cloud-platform", "invalid_scope")
        if claims["iss"] != json.loads(self.key)["client_email"]:
            raise Trouble("key")
        self.sign_ins += 1
        return JSONResponse({"access_token": "ya29.token", "expires_in": self.token_seconds, "token_type": "Bearer"})

    def authorize(self, request):
        if request.headers.get("authorization") != "Bearer ya29.token":
            raise Trouble("token")

    def serves(self, model):
        return model in [f"google/{name}" for name in self.MODELS]
