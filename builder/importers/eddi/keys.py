"""Finding keys. Each is stored as a secret, and EDDI's own notation for one, ${vault:NAME}, takes its place."""

import json
import re
from collections.abc import Callable
from urllib.parse import unquote_plus

from builder.importers import keys
from builder.importers.eddi.scene import Scene
from builder.importers.eddi.templates.values import VAULT
from builder.spec.agent import slug_of


def from_json(text: str) -> str:
    return str(json.loads(f'"{text}"', strict=False))


SCHEME = re.compile(r"(?:Bearer|Basic|Token|Bot|ApiKey|Key) +", re.IGNORECASE)
TEMPLATE = re.compile(r"\[[\[(]\s*\$\{|\[#\s*th:|\{(?:[^\W\d]\w*+[.:} ]|#\w+ )")
STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
JSON_LIST = re.compile(rf'"([\w-]{{1,80}})"\s*+:\s*+\[((?:\s*+{STRING.pattern}\s*+,?)++)\]')
PARAMETER = re.compile(r"(?:^|[?&])([\w-]{1,80})=([^&#\s]++)")
FIELDS: list[tuple[re.Pattern[str], Callable[[str], str]]] = [
    (re.compile(r'"([\w-]{1,80})"\s*+:\s*+"((?:[^"\\]|\\.)++)"'), from_json),
    (re.compile(r'"([\w-]{1,80})"\s*+:\s*+(\d{4,}+)(?=\s*+[,}])'), str),
    (PARAMETER, unquote_plus),
    (re.compile(r"<([\w:-]{1,80})>([^<]++)(?=</)"), str),
]
"""A name and its value in JSON, in a query or a form, and in XML; each with the way to decode the value."""
LITERAL = re.compile(r"""(['"])([^'"\\{}]{0,500}+)\1""")
BASE64 = re.compile(rf"""base64\w*\((?:{LITERAL.pattern}|[^()'"]|\([^()]{{0,200}}\)){{1,500}}+\)""")
REDACTED = "REDACTED"


def is_key(name: str, value: str) -> bool:
    return not TEMPLATE.search(value) and keys.is_key(name, value)


def is_key_parameter(name: str, value: str) -> bool:
    return not TEMPLATE.search(value) and keys.is_key_parameter(name, value)


def with_group(found: re.Match[str], group: int, text: str) -> str:
    return found[0][: found.start(group) - found.start()] + text + found[0][found.end(group) - found.start() :]


class Keys:
    """For one service. The secrets are named after it, so that a key is never sent to another."""

    def __init__(self, scene: Scene, service: str) -> None:
        self.scene, self.service = scene, service[-40:]

    def keep(self, name: str, value: str) -> str:
        return f"${{vault:{self.scene.notes.secret(f'{self.service} {name}', value)}}}"

    def name_for(self, name: str, key: str) -> str:
        """The secret for what is known to be a key, or the mark of one."""
        marked = self.renamed(name, key) if VAULT.fullmatch(key) else self.keep(name, key)
        return VAULT.sub(r"\1", marked)

    def renamed(self, name: str, text: str) -> str:
        """EDDI 6 exports no key, only a mark where one was."""

        def reference(found: re.Match[str]) -> str:
            own = slug_of(f"{self.service} {name}") if found[1] == REDACTED else re.sub(r"[^\w-]", "-", found[1])
            return f"${{vault:{own[:100]}}}"

        return VAULT.sub(reference, text)

    def in_value(self, name: str, value: str, *, is_header: bool) -> str:
        """Of a header or a query parameter."""
        scheme = found[0] if (found := SCHEME.match(value)) else ""
        is_one, key = keys.is_key_header if is_header else keys.is_key_parameter, value.removeprefix(scheme)
        if not TEMPLATE.search(key) and is_one("authorization" if scheme.lower() == "bearer " else name, key):
            return scheme + self.keep(name, key)
        if keys.is_named_like_key(name) and not BASE64.search(value):
            value = LITERAL.sub(lambda found: self.in_literal(name, found), value)
        return self.in_shapes(self.renamed(name, value))

    def in_literal(self, name: str, found: re.Match[str]) -> str:
        return with_group(found, 2, self.keep(name, found[2])) if keys.is_random(found[2]) else found[0]

    def in_logins(self, text: str) -> str:
        """The password in a formula such as base64(user + ':password')."""

        def kept(literal: re.Match[str]) -> str:
            if literal.string[: literal.start()].endswith(("[", ".get(")):
                return literal[0]
            user, colon, password = literal[2].partition(":")
            if password:
                return with_group(literal, 2, f"{user}:{self.keep('password', password)}")
            is_user = literal.string[literal.end() :].strip() != ")" and not keys.is_random(user)
            return literal[0] if is_user or not user else with_group(literal, 2, self.keep("password", user) + colon)

        return BASE64.sub(lambda call: LITERAL.sub(kept, call[0]) if ":" in call[0] else call[0], text)

    def in_text(self, text: str) -> str:
        """Of a body or an address."""
        text = JSON_LIST.sub(self.in_list, self.in_logins(text))
        for pattern, decode in FIELDS:
            text = pattern.sub(lambda found, decode=decode: self.in_field(found, decode), text)  # type: ignore[misc]
        return self.in_shapes(self.renamed("key", text))

    def in_list(self, found: re.Match[str]) -> str:
        def kept(item: re.Match[str]) -> str:
            return f'"{self.kept(found[1], item[1], from_json)}"' if is_key(found[1], item[1]) else item[0]

        return with_group(found, 2, STRING.sub(kept, found[2]))

    def in_field(self, found: re.Match[str], decode: Callable[[str], str]) -> str:
        name, written = found[1], found[2]
        is_one = (is_key_parameter if found.re is PARAMETER else is_key)(name, written)
        return with_group(found, 2, self.kept(name, written, decode) if is_one else self.renamed(name, written))

    def kept(self, name: str, written: str, decode: Callable[[str], str]) -> str:
        try:
            return self.keep(name, decode(written))
        except ValueError:
            return self.keep(name, written)

    def in_path(self, path: str) -> str:
        return "/".join(self.keep("path", each) if keys.is_key_segment(each) else each for each in path.split("/"))

    def in_shapes(self, text: str) -> str:
        return keys.SHAPE.sub(lambda found: self.keep("key", found[0]), text)
