"""Finding keys. Each is stored as a secret, and EDDI's own notation for one, ${vault:NAME}, takes its place."""

import json
import re
from collections.abc import Callable
from urllib.parse import unquote_plus

from builder.importers.eddi.scene import Scene
from builder.importers.eddi.templates.writing import VAULT
from builder.spec.agent import slug_of

SURE = re.compile(
    r"(api|access|secret|private|subscription|app|auth|license|functions)key$|appid$|secret$|password$|passwd$|pwd$"
    r"|(?<!page)(?<!next)token$|authorization$|^auth$|credentials?$|^cookie$"
)
LIKELY = re.compile(r"(key|code|sig|signature)$")
SHAPE = re.compile(
    r"(?<![A-Za-z0-9])(?:[sr]k[-_]|xox[a-z]-|gh[pousr]_|github_pat_|hf_|AIza|eyJ)(?=[\w.-]{0,200}\d)[\w-]{16,}+(?:\.[\w-]{8,}+)*+"
    r"|(?<!\d)\d{6,12}:[\w-]{30,}+"
)
"""The keys of well-known services, wherever they stand."""
OPAQUE = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[\w-]{24,}|[0-9a-f]{32,}", re.ASCII)
SCHEME = re.compile(r"(?:Bearer|Basic|Token|Bot|ApiKey|Key) +", re.IGNORECASE)
TEMPLATE = re.compile(r"\[[\[(]\s*\$\{|\[#\s*th:|\{(?:[^\W\d]\w*+[.:} ]|#\w+ )")
FIELDS: list[tuple[re.Pattern[str], Callable[[str], str]]] = [
    (re.compile(r'"([\w-]{1,80})"\s*+:\s*+"((?:[^"\\]|\\.)++)"'), lambda text: json.loads(f'"{text}"', strict=False)),
    (re.compile(r"(?:^|[?&])([\w-]{1,80})=([^&#\s]++)"), unquote_plus),
    (re.compile(r"<([\w:-]{1,80})>([^<]++)(?=</)"), str),
]
"""A name and its value in JSON, in a query or a form, and in XML; each with the way to decode the value."""
REDACTED = "REDACTED"


def is_named_like_key(name: str) -> bool:
    return bool(SURE.search(re.sub(r"[^a-z]", "", name.lower())))


def is_key(name: str, value: str) -> bool:
    if not value.strip() or TEMPLATE.search(value) or value.lower() in ("true", "false", "null"):
        return False
    is_likely = LIKELY.search(name.lower()) and re.fullmatch(r"(?=.*\d)\S{16,}", value)
    return bool(is_named_like_key(name) or is_likely or SHAPE.fullmatch(value))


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

    def in_value(self, name: str, value: str) -> str:
        """Of a header or a query parameter."""
        scheme = found[0] if (found := SCHEME.match(value)) else ""
        if is_key("authorization" if scheme.lower() == "bearer " else name, key := value.removeprefix(scheme)):
            return scheme + self.keep(name, key)
        return self.in_shapes(self.renamed(name, value))

    def in_text(self, text: str) -> str:
        """Of a body or an address."""
        for pattern, decode in FIELDS:
            text = pattern.sub(lambda found, decode=decode: self.in_field(found, decode), text)  # type: ignore[misc]
        return self.in_shapes(self.renamed("key", text))

    def in_field(self, found: re.Match[str], decode: Callable[[str], str]) -> str:
        name, written = found[1], found[2]
        try:
            kept = self.keep(name, decode(written)) if is_key(name, written) else self.renamed(name, written)
        except ValueError:
            kept = self.keep(name, written)
        return found[0][: found.start(2) - found.start()] + kept + found[0][found.end(2) - found.start() :]

    def in_path(self, path: str) -> str:
        """A webhook's address is often a key itself."""
        return "/".join(self.keep("path", each) if OPAQUE.fullmatch(each) else each for each in path.split("/"))

    def in_shapes(self, text: str) -> str:
        return SHAPE.sub(lambda found: self.keep("key", found[0]), text)
