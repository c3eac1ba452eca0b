"""Tools that are calls to a webhook, in the form and with the signature that Rowboat's receivers expect."""

import hashlib
import time
import uuid

import jwt
import msgspec
from yarl import URL

from builder.spec import tools
from builder.spec.transports import Webhook
from runtime.tools import context, http
from runtime.tools.arguments import described
from runtime.tools.running import Arguments, Tool, as_text, parse_arguments

VALID_SECONDS = 300


def build(spec: tools.Tool) -> Tool:
    assert spec.webhook
    webhook = spec.webhook

    async def call(arguments: Arguments) -> object:
        text = (await post(webhook, spec.name, arguments, reads=spec.reads)).for_model()
        answer = parse_arguments(text) or {}
        return answer["result"] if answer.keys() == {"result"} else text

    return described(spec.name, spec.description, spec.parameters, spec, call)


async def post(webhook: Webhook, name: str, arguments: Arguments, *, reads: bool) -> http.Answer:
    now = context.current()
    request_id = str(uuid.uuid5(uuid.NAMESPACE_URL, now.idempotency_key))
    function = {"name": name, "arguments": as_text(arguments)}
    content = as_text({"toolCall": {"id": request_id, "type": "function", "function": function}})
    claims = {
        "bodyHash": hashlib.sha256(content.encode()).hexdigest(),
        "requestId": request_id,
        "jti": request_id,
        "sub": f"tool-call-{request_id}",
        "iss": "rowboat",
        "aud": webhook.url,
        "iat": (issued := int(time.time())),
        "exp": issued + VALID_SECONDS,
    }
    key = jwt.Key.load(await now.secret(webhook.secret), "HS256")
    headers = {
        "Content-Type": "application/json",
        "Idempotency-Key": now.idempotency_key,
        "X-Signature-Jwt": jwt.encode(claims, key, "HS256"),
    }
    body = msgspec.json.encode({"requestId": request_id, "content": content})
    return await http.send("POST", URL(webhook.url), headers, body, reads=reads)
