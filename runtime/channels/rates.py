"""Rate limits. They are counted in the database, so they hold across processes."""

import ipaddress
import time
from contextlib import suppress

from django.http import HttpRequest

from builder import limits
from builder.caller import Caller
from builder.errors import PlatformError
from runtime.models import RequestCount
from runtime.turns import sql

SLOT_SECONDS = 5


def count(request: HttpRequest, caller: Caller) -> None:
    """Raises once the caller has made too many requests in the last minute."""
    if caller.kind == "visitor":  # Cookies cost nothing, so addresses are counted too.
        allowed = {
            f"visitor {caller.workspace_id} {caller.id}": limits.VISITOR_REQUESTS_PER_MINUTE,
            f"address {network_of(request.META.get('REMOTE_ADDR', ''))}": limits.ADDRESS_REQUESTS_PER_MINUTE,
        }
    elif caller.requests_per_minute:
        allowed = {f"key {caller.id}": caller.requests_per_minute}
    else:
        return
    now, query = int(time.time()), "SELECT SUM(requests) FROM runtime_requestcount WHERE who = %s AND slot > %s"
    for who, most in allowed.items():
        if (sql.rows(query, [who, now - 60])[0][0] or 0) >= most:
            cause = f"That is too many requests: the limit for one {who.split()[0]} is {most:,} a minute. Please wait."
            raise PlatformError(cause, code="rate_limited", status=429)
    # Refused requests are not counted, or one visitor could shut out all who share the address.
    sql.add(RequestCount, [{"who": who, "slot": now - now % SLOT_SECONDS} for who in allowed], {"requests": 1})


def network_of(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    with suppress(ValueError):
        ip = ipaddress.IPv6Address(address)
        return str(ip.ipv4_mapped or ipaddress.IPv6Network((ip.packed, 64), strict=False))
    return address[:200]
