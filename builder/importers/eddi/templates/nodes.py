"""A template as a tree, whichever language it was written in."""

from dataclasses import dataclass, field

from builder.importers.eddi.templates.formulas import Untranslatable

DEEPEST = 10


@dataclass
class Insert:
    formula: str


@dataclass
class Choice:
    """Its branches in order, each with its test. The last test may be `true`."""

    branches: list[tuple[str, list[Node]]]
    subject: str = ""
    """What Qute's `when` compares."""


@dataclass
class Loop:
    name: str
    items: str
    body: list[Node]
    status: str = ""
    """The name under which Thymeleaf gives the loop's position."""
    otherwise: list[Node] = field(default_factory=list)


@dataclass
class Let:
    name: str
    formula: str
    body: list[Node]


@dataclass
class Gap:
    """A part that is left out, with all that it holds."""

    cause: str


Node = str | Insert | Choice | Loop | Let | Gap


@dataclass
class Tree:
    """Gathers nodes while a parser reads from left to right."""

    root: list[Node] = field(default_factory=list)
    opened: list[list[Node]] = field(default_factory=list)

    @property
    def current(self) -> list[Node]:
        return self.opened[-1] if self.opened else self.root

    def add(self, node: Node) -> None:
        if node != "":
            self.current.append(node)

    def open(self, body: list[Node]) -> None:
        if len(self.opened) >= DEEPEST:
            raise Untranslatable(f"sections nested more than {DEEPEST} levels deep")
        self.opened.append(body)

    def close(self) -> None:
        if not self.opened:
            raise Untranslatable("the end of a section that was never begun")
        self.opened.pop()

    def finished(self) -> list[Node]:
        if self.opened:
            raise Untranslatable("a section that never ends")
        return self.root
