"""The address, the headers and the body of a request."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from builder.importers.eddi import formats, keys
from builder.importers.eddi.scene import Data, Scene, identifier, unique
from builder.importers.eddi.templates import escaping
from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.templates.nodes import Insert, Node
from builder.importers.eddi.templates.values import VAULT
from builder.importers.keys import is_named_like_key
from builder.spec import templates
from builder.spec.transports import RESERVED_HEADERS

ADDRESS = re.compile(r"(https?://)(?:([^/?#@]*)@)?([^/?#]+)(.*)", re.IGNORECASE | re.DOTALL)
KEY_IN_QUERY = re.compile(r"(?<=[?&])([\w-]+)=(\$\{vault:[\w-]+\})(?:&|$)")
FIXED_LOGIN = re.compile(r"""base64\(\s*(?:'[^']*'|"[^"]*")\s*\)""")
LAST_VALUE = re.compile(r'([^{}]*)(\{\{ (?:secrets(?:\.(\w+)|\["([\w-]+)"\])|[^{}]+) \}\})')
"""Text and then one value, which may be a secret."""


def address_of(server: str, path: str) -> str:
    server, path = server.strip(), path.strip()
    if ADDRESS.match(path):
        return path
    return server + path if not path or path.startswith("?") else f"{server.rstrip('/')}/{path.lstrip('/')}"


@dataclass
class Request:
    """Its methods raise `Untranslatable`."""

    scene: Scene
    server: str
    given: formats.Request
    variables: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    reveals: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not (address := ADDRESS.fullmatch(address_of(self.server, self.given.path))):
            raise Untranslatable("an address that does not start with a fixed http:// or https://")
        scheme, self.login, host, self.rest = address.groups()
        if re.search(r"[{\[][\[(\w#$]", host) and not re.fullmatch(r"\[[\da-f:]+\](:\d+)?", host):
            raise Untranslatable("a host that is a template")
        self.origin, self.keys = scheme.lower() + host, keys.Keys(self.scene, host.rsplit(":", 1)[0])
        self.translator = self.scene.strict(self.reveals, **self.variables)
        self.taken, self.query = {"body"}, dict(self.given.query_params)

    def data(self) -> Data:
        given, method = self.given, self.given.method.strip().upper() or "GET"
        headers = {name.strip(): text for name, text in given.headers.items() if name.lower() not in RESERVED_HEADERS}
        content_type = next((headers.pop(name) for name in list(headers) if name.lower() == "content-type"), "")
        if self.login:
            if keys.TEMPLATE.search(self.login):
                raise Untranslatable("a user name in its address that is a template")
            headers["Authorization"] = f"Basic {base64.b64encode(unquote(self.login).encode()).decode()}"
        data = {
            "method": method,
            "url": self.url(),
            "headers": {name: self.value(name, text.strip(), is_header=True) for name, text in headers.items()},
            "query": {name: self.value(name, text) for name, text in self.query.items()},
        }
        if method not in ("GET", "HEAD") and (given.body or method != "DELETE"):
            data |= self.body(given.content_type.strip() or content_type)
        elif given.body.strip():
            self.scene.warn("A GET request is sent without its body")
        return data | {"arguments": self.arguments, "reveals": list(dict.fromkeys(self.reveals))}

    def url(self) -> str:
        path, mark, query = self.rest.partition("?")
        text = self.keys.in_text(self.keys.in_path(path) + mark + query)
        self.query |= dict(KEY_IN_QUERY.findall(text))
        nodes, is_qute = self.translator.parse(KEY_IN_QUERY.sub("", text).rstrip("?&"))
        if keys.TEMPLATE.match(self.given.path) and len(nodes) == 2:
            self.scene.warn("A path that is one value is sent as one part of the address, with any / in it escaped")
        return self.origin + "".join(self.in_url(node, is_qute) for node in nodes)

    def in_url(self, node: Node, is_qute: bool) -> str:
        if isinstance(node, str):
            parts = enumerate(VAULT.split(node))
            return "".join(
                self.placeholder("key", [f"${{vault:{part}}}"], is_qute) if at % 2 else escaped(part)
                for at, part in parts
            )
        if not isinstance(node, Insert):
            raise Untranslatable("a condition or a loop in its address")
        return self.placeholder((re.findall(r"\w+", node.formula) or [""])[-1], [node], is_qute)

    def placeholder(self, name: str, nodes: list[Node], is_qute: bool) -> str:
        template = self.translator.written(nodes, is_qute=is_qute)
        return f"{{{self.argument(name, template.replace(' | url_encode }}', ' }}'))}}}"  # We escape it anyway.

    def argument(self, name: str, template: str) -> str:
        name = unique(identifier(name, "value"), self.taken)
        self.arguments[name] = re.sub(r"\| json \}\}$", '| json | append: "" }}', template)  # As text, not as data.
        return name

    def value(self, name: str, text: str, *, is_header: bool = False) -> Data:
        if not (is_named_like_key(name) and FIXED_LOGIN.search(text)):
            text = self.keys.in_logins(text)
        template = self.translator.template(self.keys.in_value(name, text, is_header=is_header))
        if is_named_like_key(name) and is_worked_out_of_nothing(template):
            return self.value(name, templates.render(template, {}))
        if not (found := LAST_VALUE.fullmatch(template)):
            return (
                {"argument": self.argument(name, template)} if templates.is_template(template) else {"text": template}
            )
        if secret := found[3] or found[4]:
            self.reveals.pop()
            return {"text": found[1], "secret": secret}
        return {"text": found[1], "argument": self.argument(name, found[2])}

    def body(self, content_type: str) -> Data:
        text = self.given.body
        content_type = content_type or ("application/json" if re.match(r'\s*(\{\s*"|\[)', text) else "text/plain")
        body = self.translator.template(self.keys.in_text(text), escaping.for_body(content_type.lower()))
        return {"content_type": content_type, "body": body}


def escaped(text: str) -> str:
    return text.replace("{", "%7B").replace("}", "%7D")


def is_worked_out_of_nothing(template: str) -> bool:
    """Such as the Base64 of a user name and a password that are written into the template."""
    is_simple = re.fullmatch(r"""[\w ]*\{\{ (?:"[^"{\[]*"|'[^'{\[]*') \| base64_encode \}\}""", template)
    return bool(is_simple)
