"""Formulas as Liquid. It has no brackets and no calls within calls, so inner values go into variables first."""

import re
from typing import Literal, NamedTuple

from builder.importers.eddi.templates.formulas import Constant, Formula, Member, Name, Untranslatable
from builder.importers.eddi.templates.roots import Keys, Roots

Kind = Literal["text", "number", "truth", "any"]
WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
KEYWORDS = re.compile(r"and|or|not|in|contains|if|else|with|for|as|required|true|false|nil|null|empty|blank")
VAULT = re.compile(r"\$\{(?:eddi)?vault:(?:[^{}/]*/)?([^{}/]+)\}")


class Code(NamedTuple):
    """A value followed by any filters."""

    text: str
    kind: Kind = "any"

    def then(self, filters: str, kind: Kind = "any") -> Code:
        return Code(f"{self.text} | {filters}", kind)


def keys_of(formula: Formula) -> Keys | None:
    """The path, if the formula is no more than that."""
    match formula:
        case Name(name):
            return [name]
        case Member(owner, Constant(str() | int() as key)) if keys := keys_of(owner):
            return [*keys, key]
    return None


def is_quotable(text: str) -> bool:
    """Liquid's strings have no escapes."""
    return not ('"' in text and "'" in text) and not re.search(r"[}%]\}|\{[{%]", text)


def quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'


def subscript(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key:d}]"
    if not is_quotable(key):
        raise Untranslatable("a name with odd characters")
    return f".{key}" if WORD.fullmatch(key) and not KEYWORDS.fullmatch(key) else f"[{quoted(key)}]"


class Writer:
    """Gathers one template."""

    def __init__(self, roots: Roots, *, is_qute: bool = False, reveals: list[str] | None = None) -> None:
        self.roots, self.is_qute = roots, is_qute
        self.reveals = reveals
        """Given for a request, which alone may read secrets. It gathers those that are read."""
        self.pieces: list[str] = []
        self.variables: dict[str, str] = {}
        self.count = 0

    def tag(self, text: str) -> None:
        self.pieces.append(f"{{% {text} %}}")

    def fresh(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def plain(self, code: Code) -> str:
        """The value without filters, as an argument or a test needs it."""
        return self.assigned(code) if " | " in code.text else code.text

    def assigned(self, code: Code) -> str:
        self.tag(f"assign {(name := self.fresh())} = {code.text}")
        return name

    def either(self, test: str, chosen: Code, other: Code) -> Code:
        name = self.fresh()
        for text in (f"if {test}", f"assign {name} = {chosen.text}", "else", f"assign {name} = {other.text}", "endif"):
            self.tag(text)
        return Code(name, chosen.kind if chosen.kind == other.kind else "any")

    def truth(self, test: str) -> Code:
        return self.either(test, Code("true", "truth"), Code("false", "truth"))

    def constant(self, value: object) -> Code:
        if isinstance(value, str) and VAULT.search(value):
            pieces = enumerate(VAULT.split(value))
            codes = [self.secret(part) if at % 2 else self.constant(part) for at, part in pieces if part]
            return Code(" | append: ".join(map(self.plain, codes)), "text")
        if isinstance(value, str):
            parts = [value] if is_quotable(value) else re.findall(r"""[{}%"']|[^{}%"']+""", value)
            code = Code(" | append: ".join(map(quoted, parts)), "text")
            return Code(self.assigned(code), "text") if "}" in value else code  # It would end {{ … }} early.
        if value is None or isinstance(value, bool):
            return Code("nil") if value is None else Code(str(value).lower(), "truth")
        return Code(f"{value:f}".rstrip("0") + "0" if isinstance(value, float) else str(value), "number")

    def path(self, keys: Keys) -> Code:
        if self.variables.get(status := ".".join(map(str, keys))):
            return Code(self.variables[status])
        if self.variables.get(str(keys[0])) == "":
            raise Untranslatable(f"the value {status}")
        if keys[0] in self.variables:
            return Code(self.variables[str(keys[0])] + "".join(map(subscript, keys[1:])))
        match keys := self.roots.resolve(keys):
            case ["properties", str(name)] if self.reveals is not None and name in self.roots.keys:
                return self.secret(self.roots.keys[name])
            case ["properties", name] if self.reveals is not None and name in self.roots.secret_properties:
                self.reveals.append(f"properties.{name}")
        is_text = keys[0] == "memory" and keys[-1] in ("input", "output") and "http" not in keys
        return Code(str(keys[0]) + "".join(map(subscript, keys[1:])), "text" if is_text else "any")

    def secret(self, name: str) -> Code:
        if self.reveals is None:
            raise Untranslatable("a secret outside a request")
        self.reveals.append(f"secrets.{name}")
        return Code(f"secrets{subscript(name)}", "text")
