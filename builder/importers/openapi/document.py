"""An OpenAPI 3.0, OpenAPI 3.1 or Swagger 2.0 document: its parts, its addresses and its ways to sign in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from builder import limits
from builder.errors import PlatformError, TooLarge
from builder.spec import files
from builder.spec.base import check_data

Part = dict[str, Any]
METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")


class Unsupported(PlatformError):
    """Why an operation cannot become a tool."""


def mapping(value: Any) -> Part:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()


def is_yes(value: Any) -> bool:
    """Our YAML reader leaves `True` and `yes` as text."""
    return text(value).lower() in ("true", "yes")


def read(content: bytes) -> Document:
    """Raises `PlatformError` with the cause."""
    if len(content) > limits.AGENT_FILE_BYTES:
        raise TooLarge(f"An OpenAPI document may be at most {limits.AGENT_FILE_BYTES // 10**6} MB.")
    if content.lstrip()[:15].lower().startswith((b"<", b"http://", b"https://")):
        raise PlatformError("This is a web page or its address. Give the JSON or YAML file that the page shows.")
    try:
        data = files.read_json(content)
    except files.NotJson:
        data = files.read_yaml(content)
    check_data(data)
    if not (version := text(mapping(data).get("openapi") or mapping(data).get("swagger"))):
        raise PlatformError('This is no OpenAPI document: it has neither the key "openapi" nor "swagger".')
    if not re.fullmatch(r"2(\.0)*|3(\.[01](\..+)?)?", version):
        raise PlatformError(f"This is OpenAPI {version[:20]}. The versions 2.0, 3.0 and 3.1 can be read.")
    if not mapping(data.get("paths")):
        raise PlatformError('The document has nothing under "paths", so there is nothing to call.')
    return Document(data)


@dataclass(frozen=True)
class Document:
    data: Part

    @property
    def is_swagger(self) -> bool:
        return "openapi" not in self.data

    @property
    def title(self) -> str:
        return text(mapping(self.data.get("info")).get("title"))

    @property
    def schemes(self) -> Part:
        """Its security schemes, by name."""
        components = mapping(self.data.get("components"))
        return mapping(components.get("securitySchemes") or self.data.get("securityDefinitions"))

    def target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise Unsupported(f'It refers to another file, "{reference[:200]}". Bundle the document into one.')
        found: Any = self.data
        for key in unquote(reference).split("/")[1:]:
            children = enumerate(found) if isinstance(found, list) else mapping(found).items()
            key = key.replace("~1", "/").replace("~0", "~")
            # YAML reads the key 200 as a number.
            found = mapping(found).get(key) or next((child for name, child in children if str(name) == key), None)
            if found is None:
                raise Unsupported(f'It refers to "{reference[:200]}", which is not in the document.')
        return found

    def follow(self, part: Any) -> Part:
        """The part itself, or what it refers to."""
        for _ in range(limits.NESTING):
            if "$ref" not in (part := dict(mapping(part))):
                return part
            part = mapping(self.target(text(part.pop("$ref")))) | part
        raise Unsupported("Its references go round in a circle.")

    def operations(self) -> Iterator[tuple[str, str, Part, Part | Unsupported]]:
        """The method, the path and what is said of the path, and the operation or why it cannot be read."""
        for path, item in self.data["paths"].items():
            if str(path).startswith("x-"):
                continue
            try:
                item = self.follow(item)
            except Unsupported as error:
                yield "", str(path), {}, error
                continue
            for method, operation in item.items():
                if str(method).lower() in METHODS:
                    yield method.upper(), str(path), item, mapping(operation)

    def address(self, *parts: Part) -> str:
        """What comes before a path, as the first of `parts` that says so has it. It may lack a host."""
        if self.is_swagger:
            schemes = [text(each) for each in listed(self.data.get("schemes"))]
            scheme = "http" if "http" in schemes and "https" not in schemes else "https"
            host, base = text(self.data.get("host")), text(self.data.get("basePath")).strip("/")
            return f"{scheme}://{host}/{base}".rstrip("/") if host else f"/{base}".rstrip("/")
        server = next((mapping(found[0]) for part in (*parts, self.data) if (found := listed(part.get("servers")))), {})
        url = text(server.get("url"))
        for name, variable in mapping(server.get("variables")).items():
            url = url.replace(f"{{{name}}}", text(mapping(variable).get("default")))
        return re.sub(r"^//", "https://", url).rstrip("/")
