"""A tree as Liquid."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from builder.importers.eddi.templates import formulas
from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.templates.nodes import Choice, Gap, Insert, Let, Loop, Node
from builder.importers.eddi.templates.operations import test, value
from builder.importers.eddi.templates.values import VAULT, Code, Writer

THYMELEAF_STATUS = {"index": "index0", "count": "index", "size": "length", "first": "first", "last": "last"}
QUTE_STATUS = {"index": "index0", "count": "index", "isFirst": "first", "isLast": "last"}
PARITIES = {"odd": 1, "isOdd": 1, "even": 0, "isEven": 0}
PROSE = re.compile(r"\w+(?:[:,]? |:\W)[^.(]*")
"""In braces, but hardly meant as a formula: {name: text} in a prompt."""
LOG = (
    "{% for turn in memory.past reversed %}{% if turn.input != empty %}user: {{ turn.input }}\n{% endif %}"
    "assistant: {{ turn.output }}\n{% endfor %}user: {{ memory.current.input }}"
)

Escape = Callable[[Code, str], Code]
"""Takes a value, and the text that stands before it since the last value."""


def escaped(text: str, *, is_last: bool = False) -> str:
    """Text that Liquid gives back as it is, also with a tag after it."""
    return re.sub(r"\{(?=[{%])" if is_last else r"\{(?=[{%]|\Z)", '{{ "{" }}', text)


class Template:
    def __init__(self, out: Writer, escape: Escape | None = None) -> None:
        self.out, self.escape = out, escape or (lambda code, before: code)
        self.before = ""
        self.lost: list[str] = []
        """What was left out."""

    def write(self, nodes: list[Node], *, is_inner: bool = False) -> None:
        for node in nodes:
            written = len(self.out.pieces)
            try:
                self.write_node(node, is_inner)
            except Untranslatable as cause:
                del self.out.pieces[written:]
                self.lost.append(str(cause))
                is_unread = self.out.is_qute and str(cause) == formulas.UNREADABLE
                if is_unread and isinstance(node, Insert) and PROSE.fullmatch(node.formula):
                    self.out.pieces.append(escaped(f"{{{node.formula}}}"))

    def write_node(self, node: Node, is_inner: bool) -> None:
        out = self.out
        match node:
            case str():
                self.write_text(node, is_inner)
            case Insert(source) if source.strip("${} ") == "conversationLog":
                out.pieces.append(f"{{% capture {(name := out.fresh())} %}}{LOG}{{% endcapture %}}")
                self.insert(Code(name, "text"))
            case Insert(source):
                self.insert(value(formulas.parse(source), out))
            case Choice([(condition, body), *others]):
                out.tag(f"if {test(formulas.parse(condition), out)}")
                self.write(body, is_inner=True)
                if others:
                    out.tag("else")
                    self.write(others[0][1] if others[0][0] == "true" else [Choice(others)], is_inner=True)
                out.tag("endif")
            case Gap(cause):
                raise Untranslatable(cause)
            case Loop():
                self.write_loop(node)
            case Let(name, source, body):
                out.tag(f"assign {(variable := out.fresh())} = {value(formulas.parse(source), out).text}")
                with self.naming({name: variable}):
                    self.write(body, is_inner=is_inner)

    def write_text(self, text: str, is_inner: bool) -> None:
        for at, part in enumerate(VAULT.split(text)):
            if at % 2:
                self.insert(self.out.secret(part))
            elif part:
                # Liquid leaves out a block that holds only white space.
                self.out.pieces.append(f'{{{{ "{part}" }}}}' if is_inner and part.isspace() else escaped(part))
                self.before += part

    def insert(self, code: Code) -> None:
        self.out.pieces.append(f"{{{{ {self.escape(code, self.before).text} }}}}")
        self.before = ""

    def write_loop(self, loop: Loop) -> None:
        out = self.out
        items = out.plain(value(formulas.parse(loop.items), out).then("entries"))
        out.tag(f"for {(item := out.fresh())} in {items}")
        names, used = {loop.name: item}, repr(loop.body)
        statuses = THYMELEAF_STATUS if loop.status else QUTE_STATUS
        for theirs, ours in statuses.items():
            if (name := f"{loop.status}.{theirs}" if loop.status else f"{loop.name}_{theirs}") in used:
                names[name] = out.fresh()
                out.tag(f"assign {names[name]} = forloop.{ours}")
        if (name := f"{loop.name}_hasNext") in used:
            names[name] = out.truth("forloop.last == false").text
        for theirs, rest in PARITIES.items():
            if (name := f"{loop.status}.{theirs}" if loop.status else f"{loop.name}_{theirs}") in used:
                names[name] = out.truth(f"{out.plain(Code('forloop.index | modulo: 2'))} == {rest}").text
        unknown = {loop.status or f"{loop.name}_indexParity": ""}  # Or it would be looked for in the context.
        with self.naming(unknown | names):
            self.write(loop.body, is_inner=True)
        if loop.otherwise:
            out.tag("else")
            self.write(loop.otherwise, is_inner=True)
        out.tag("endfor")

    @contextmanager
    def naming(self, names: dict[str, str]) -> Iterator[None]:
        outer = self.out.variables
        self.out.variables = outer | names
        try:
            yield
        finally:
            self.out.variables = outer
