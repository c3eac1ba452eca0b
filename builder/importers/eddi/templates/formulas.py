"""One parser for the expressions of Thymeleaf, OGNL and Qute, which differ little in what bots use."""

import re
from dataclasses import dataclass

MOST_TOKENS = 150
UNREADABLE = "an expression that cannot be read"
TOKEN = re.compile(
    r"""\s*+('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d+(?:\.\d+)?|\#?[^\W\d]\w*|\$\{|\?[:.?]|[=!<>]=|&&|\|\||\S)""",
    re.DOTALL,
)
SPELLINGS = {
    "||": "or", "&&": "and", "!": "not", "eq": "==", "is": "==", "ne": "!=", "neq": "!=",
    "gt": ">", "ge": ">=", "gte": ">=", "lt": "<", "le": "<=", "lte": "<=", "div": "/", "mod": "%",
}  # fmt: skip
LEVELS = [("?:",), ("or",), ("and",), ("==", "!="), ("<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%")]
POWERS = {sign: power for power, signs in enumerate(LEVELS, 1) for sign in signs}
WORDS = {"true": True, "false": False, "null": None}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
QUTE_HELPERS = ("json", "encoder", "uuidUtils", "str", "time", "config", "inject", "caller", "vars")


class Untranslatable(Exception):
    """Its text says what cannot be carried over."""


@dataclass(frozen=True)
class Constant:
    value: str | int | float | bool | None


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Member:
    owner: Formula
    key: Formula


@dataclass(frozen=True)
class Call:
    """An operator, or a method with its owner as the first argument."""

    name: str
    arguments: tuple[Formula, ...]


Formula = Constant | Name | Member | Call


def parse(source: str) -> Formula:
    """Raises `Untranslatable`."""
    reader = Reader(TOKEN.findall(source.strip()))
    if len(reader.tokens) > MOST_TOKENS:
        raise Untranslatable("an expression that is too long")
    formula = reader.choice()
    reader.expect("")
    return formula


class Reader:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self) -> str:
        return self.tokens.pop() if self.tokens else ""

    def accept(self, *tokens: str) -> bool:
        return self.peek() in tokens and bool(self.take())

    def expect(self, token: str) -> None:
        if self.take() != token:
            raise Untranslatable(UNREADABLE)

    def choice(self) -> Formula:
        test = self.operation(1)
        if not self.accept("?"):
            return test
        chosen = self.choice()
        return Call("?", (test, chosen, self.choice() if self.accept(":") else Constant(None)))

    def operation(self, least: int) -> Formula:
        left = self.operand()
        while POWERS.get(sign := SPELLINGS.get(self.peek(), self.peek()), 0) >= least:
            self.take()
            left = Call(sign, (left, self.operation(POWERS[sign] + 1)))
        return left

    def operand(self) -> Formula:
        if self.accept("!", "not"):
            return Call("not", (self.operand(),))
        if self.accept("-"):
            return Call("-", (Constant(0), self.operand()))
        formula = self.primary()
        while self.peek() in (".", "?.", "[", "??"):
            if (token := self.take()) == "[":
                formula = Member(formula, self.choice())
                self.expect("]")
            elif token != "??":  # It allows a missing value, as Liquid always does.
                formula = self.member(formula)
        return formula

    def member(self, owner: Formula) -> Formula:
        if (name := self.take()).isdecimal():
            return Member(owner, Constant(int(name[:18])))
        if not name.isidentifier():
            raise Untranslatable(UNREADABLE)
        if self.peek() != "(":
            return Member(owner, Constant(name))
        arguments = self.arguments()
        return Member(owner, *arguments) if name == "get" and len(arguments) == 1 else Call(name, (owner, *arguments))

    def arguments(self) -> tuple[Formula, ...]:
        self.expect("(")
        arguments: list[Formula] = []
        while not self.accept(")"):
            if arguments:
                self.expect(",")
            arguments.append(self.choice())
        return tuple(arguments)

    def primary(self) -> Formula:
        token = self.take()
        if token in ("(", "${"):
            inner = self.choice()
            self.expect(")" if token == "(" else "}")
            return inner
        if len(token) > 1 and token[0] in "'\"":
            return Constant(re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), token[1:-1]))
        if token[:1].isdecimal() and len(token) < 19:
            return Constant(float(token) if "." in token else int(token))
        if (token.startswith("#") and self.accept(".")) or (token in QUTE_HELPERS and self.accept(":")):
            return Call(f"{token.lstrip('#')}:{self.take()}", self.arguments() if self.peek() == "(" else ())
        if not token.isidentifier():
            raise Untranslatable(UNREADABLE)
        return Constant(WORDS[token]) if token in WORDS else Name(token)
