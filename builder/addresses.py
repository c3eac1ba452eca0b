"""Which addresses count as private. The outbound client asks at every connect; forms ask early, to explain."""

import ipaddress
import re
import socket

from yarl import URL

from builder.errors import PlatformError

NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(ip: str) -> bool:
    address = ipaddress.ip_address(ip.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast


def with_local_scheme(text: str) -> str:
    """People type `localhost:8080`, and on this machine that means plain HTTP."""
    return f"http://{text}" if re.match(r"(localhost|127(\.\d+){3})([:/]|$)", text) else text


def clean_base_url(text: str) -> str:
    """The address of a model server, without the endpoint that people often paste along with it."""
    text = with_local_scheme(text.strip())
    try:
        url = URL(text)
    except ValueError as error:
        raise PlatformError(f"That is not a web address: {error}.") from error
    if url.scheme not in ("http", "https") or not url.host or any(character.isspace() for character in text):
        raise PlatformError("The address must start with http:// or https://, as in http://localhost:11434/v1.")
    if url.user or url.password or url.query or url.fragment:
        raise PlatformError("The address must not hold a user name, a password or a query. The key is asked apart.")
    return str(url).rstrip("/").removesuffix("/chat/completions")


def origin_of(url: str) -> str:
    return str(URL(url).origin())


def resolves_privately(url: str) -> bool:
    """Whether the host has a private address right now. A host that does not resolve has none."""
    try:
        found = socket.getaddrinfo(URL(url).raw_host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        return False
    return not all(is_public(str(entry[4][0])) for entry in found)
