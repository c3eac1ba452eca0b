"""Who a visitor of a widget is. A frame on another site has no cookies, so it sends a pass in a header.

Only this server makes passes: for a random id, or for the user whom the site's server has signed. The two kinds of id
cannot look alike, and a pass holds for one agent.
"""

import json
import secrets
import time
from contextlib import suppress
from typing import Any

from django.core import signing
lazy import jwt

from builder import crypto, limits
from builder.caller import SIGNED, Caller
from builder.errors import Invalid, Unauthenticated
from builder.models import Secret
from builder.spec.base import check_data
from builder.spec.widget import Widget

HEADER = "HTTP_X_VISITOR_PASS"
SALT = "agentplatform.widget"
SHORTEST_SECRET = 32
CLOCK_SKEW_SECONDS = 60


def refused(cause: str) -> Unauthenticated:
    return Unauthenticated(cause, code="not_identified")


def holder(text: str) -> Caller:
    try:
        workspace_id, agent_id, known_as, context, until = signing.loads(text, salt=SALT)
    except signing.BadSignature:
        raise refused("The visitor's pass is not valid.") from None
    if until and until < time.time():
        raise refused("The visitor's pass has expired.")
    return Caller("visitor", known_as, "visitor", workspace_id, only_agent_id=agent_id, vouched=context)


def issue(visitor: Caller) -> str:
    until = visitor.is_signed and int(time.time()) + limits.SIGNED_VISIT_SECONDS
    return signing.dumps([visitor.workspace_id, visitor.only_agent_id, visitor.id, visitor.vouched, until], salt=SALT)


def stranger(workspace_id: int, agent_id: int, earlier_pass: str) -> Caller:
    """The holder of the earlier pass if it is a stranger's for this agent, or else a new one."""
    with suppress(Unauthenticated):
        if (known := holder(earlier_pass)).only_agent_id == agent_id and not known.is_signed:
            return known
    return Caller("visitor", secrets.token_hex(16), "visitor", workspace_id, only_agent_id=agent_id)


def signed(workspace_id: int, agent_id: int, widget: Widget, identity: str) -> Caller:
    """The user whom the JSON Web Token names. Raises `Unauthenticated`, with a cause for the site's developer."""
    stored = Secret.objects.within(workspace_id).filter(name=widget.identity_secret).first()
    if not stored or len(secret := crypto.unseal(stored.sealed_value)) < SHORTEST_SECRET:
        raise refused(f"The widget needs an identity secret of at least {SHORTEST_SECRET} characters.")
    checks: Any = {"require": ["sub", "exp"], "verify_sub": False}  # Many servers send a number.
    try:
        claims = jwt.decode(identity, jwt.Key.load(secret, "HS256"), ["HS256"], checks, leeway=CLOCK_SKEW_SECONDS)
    except (jwt.PyJWTError, UnicodeError) as error:
        raise refused(f"The identity was refused: {error}.") from None
    user, context = str(claims["sub"]), claims.get("context", {})
    if type(claims["sub"]) not in (str, int) or not 0 < len(user) <= 190 or not user.isprintable():
        raise refused("The identity's `sub` must be 1 to 190 printable characters.")
    if not isinstance(context, dict) or len(json.dumps(context)) > limits.SIGNED_CONTEXT_BYTES:
        raise refused(f"The identity's `context` must be an object of at most {limits.SIGNED_CONTEXT_BYTES:,} bytes.")
    with Invalid.at("context"):
        check_data(context)
    return Caller("visitor", SIGNED + user, "visitor", workspace_id, only_agent_id=agent_id, vouched=context)
