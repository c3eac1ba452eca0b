"""The operations of an OpenAPI document as HTTP tools."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from anyascii import anyascii
from yarl import URL

from builder.errors import Invalid, PlatformError, Problem, TooLarge
from builder.importers.openapi.document import Document, Part, Unsupported, is_yes, listed, mapping, text
from builder.importers.openapi.requests import Request
from builder.spec.agent import slug_of
from builder.spec.base import suggestion
from builder.spec.role import RAG_SEARCH
from builder.spec.tools import LIST_AGENTS, TRANSFER, Tool
from builder.spec.transports import checked_url

DESCRIPTION_CHARACTERS = 1_000
MOST_OPERATIONS = 2_000
MOST_TOOLS = 128
"""In one import. OpenAI takes no more in a request."""


class Credential(NamedTuple):
    """Where a security scheme wants its secret, and what stands before that."""

    scheme: str
    place: str
    name: str
    prefix: str = ""
    note: str = ""


@dataclass
class Operation:
    name: str
    method: str
    path: str
    description: str = ""
    address: str = ""
    request: Request | None = None
    credentials: list[Credential] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What its tool cannot carry over."""
    obstacle: str = ""
    """Why it cannot be a tool at all."""

    def tool(self, address: str, secrets: Mapping[str, str]) -> Tool:
        """Raises `PlatformError`."""
        if not (request := self.request):
            raise PlatformError(self.obstacle)
        http = {**request.http, "url": f"{address}/{request.path.lstrip('/')}"}
        for each in self.credentials:
            # By the host, so that no document can ask for a secret that was stored for another.
            secret = secrets.get(each.scheme) or slug_of(f"{URL(address).host} {each.scheme}")
            key = "query" if each.place == "query" else "headers"
            http[key] = http[key] | {each.name: {"text": each.prefix, "secret": secret}}
        parameters = {"properties": request.arguments} | ({"required": request.required} if request.required else {})
        description = self.description or f"{self.method} {self.path}"
        return Tool.parse({"name": self.name, "description": description, "parameters": parameters, "http": http})


def operations_of(document: Document) -> dict[str, Operation]:
    """By the name of their tool. Raises `TooLarge`."""
    if len(given_operations := list(document.operations())) > MOST_OPERATIONS:
        raise TooLarge(f"An OpenAPI document may have at most {MOST_OPERATIONS:,} operations.")
    found: dict[str, Operation] = {}
    numbers = dict.fromkeys((TRANSFER, LIST_AGENTS, RAG_SEARCH), 1)
    for method, path, item, given in given_operations:
        words = anyascii(text(mapping(given).get("operationId")) or f"{method.lower()} {path}")
        name = base = re.sub(r"^(?![A-Za-z])", "op_", re.sub(r"[^A-Za-z0-9-]+", "_", words).strip("_"))[:64]
        while name in numbers:
            numbers[base] += 1
            name = f"{base[:57]}_{numbers[base]}"
        numbers[name] = 1
        found[name] = operation = Operation(name, method, path)
        try:
            if isinstance(given, Unsupported):
                raise given
            describe(operation, document, item, given)
        except Unsupported as error:
            operation.obstacle = error.message
    return found


def describe(operation: Operation, document: Document, item: Part, given: Part) -> None:
    about = "\n".join(dict.fromkeys(filter(None, (text(given.get(key)) for key in ("summary", "description")))))
    operation.description = about[:DESCRIPTION_CHARACTERS]
    operation.address = document.address(given, item)
    if operation.method in ("OPTIONS", "TRACE"):
        raise Unsupported(f"A tool cannot send {operation.method} requests.")
    operation.credentials = credentials_of(document, listed(given.get("security", document.data.get("security"))))
    request = Request(document, operation.method, operation.path.partition("#")[0], item, given)
    request.fill({(each.place, each.name.lower()) for each in operation.credentials})
    notes = [*request.notes, *(each.note for each in operation.credentials)]
    notes += ["The document marks it as deprecated."] * is_yes(given.get("deprecated"))
    notes += ["Its callbacks are not received."] * bool(given.get("callbacks"))
    notes += ["Its description is cut short."] * (len(about) > DESCRIPTION_CHARACTERS)
    operation.request, operation.notes = request, list(dict.fromkeys(filter(None, notes)))


def credentials_of(document: Document, alternatives: list[Part]) -> list[Credential]:
    """Of the ways to sign in, the first that needs no further words."""
    usable, refusal = [], None
    for alternative in alternatives:
        try:
            usable.append([credential_of(document, str(scheme)) for scheme in mapping(alternative)])
        except Unsupported as error:
            refusal = error
    if refusal and not usable:
        raise refusal
    return min(usable, key=lambda way: (not way, any(each.note for each in way)), default=[])


def credential_of(document: Document, name: str) -> Credential:
    scheme = document.follow(document.schemes.get(name))
    kind, place, key = text(scheme.get("type")), text(scheme.get("in")), text(scheme.get("name"))
    word = "Basic" if kind == "basic" else text(scheme.get("scheme")).title()
    if kind == "apiKey" and key and place in ("header", "query"):
        return Credential(name, place, key)
    if kind == "apiKey" and key and place == "cookie":
        return Credential(name, "header", "Cookie", f"{key}=")
    if word == "Basic":
        return Credential(name, "header", "Authorization", "Basic ", "Its secret must be USER:PASSWORD in Base64.")
    if word == "Bearer" or kind in ("oauth2", "openIdConnect"):
        note = (
            "" if word == "Bearer" else "It signs in with OAuth: its secret is an access token, which is not renewed."
        )
        return Credential(name, "header", "Authorization", "Bearer ", note)
    raise Unsupported(f'It signs in with "{name}" ({word or kind or "not described"}), which a tool cannot do.')


def tools_of(
    operations: dict[str, Operation], names: Sequence[str], address: str, secrets: Mapping[str, str]
) -> list[Tool]:
    """`address` takes the place of the document's. `secrets` names one for a security scheme. Raises `Invalid`."""
    schemes = {each.scheme for operation in operations.values() for each in operation.credentials}
    for scheme in secrets.keys() - schemes:
        raise Invalid(Problem(("secrets",), f'no operation signs in with "{scheme}". {suggestion(scheme, schemes)}'))
    if not 0 < len(set(names)) <= MOST_TOOLS:
        raise Invalid(Problem(("operations",), f"choose between 1 and {MOST_TOOLS} operations"))
    tools = []
    for name in dict.fromkeys(names):
        if name not in operations:
            raise Invalid(
                Problem(("operations",), f'there is no operation "{name}". {suggestion(name, operations)[:500]}')
            )
        base = base_of(operations[name], address)
        try:
            tools.append(operations[name].tool(base, secrets))
        except PlatformError as error:
            raise Invalid(Problem(("operations",), f'"{name}" cannot be imported. {error.message}')) from None
    return tools


def base_of(operation: Operation, address: str) -> str:
    """An address without a path keeps that of a document which names no host."""
    own = operation.address
    if not address and "://" not in own and not operation.obstacle:
        raise Invalid(Problem(("address",), "is required, because the document names no server"))
    if not address:
        return own
    try:
        url = URL(checked_url(address))
    except ValueError as error:
        raise Invalid(Problem(("address",), str(error))) from None
    if url.query or url.fragment:
        raise Invalid(Problem(("address",), "must not hold a query"))
    path = f"/{own.lstrip('./')}" if "://" not in own and url.path == "/" else ""
    return (address.strip().rstrip("/") + path).rstrip("/")
