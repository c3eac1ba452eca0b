"""Thymeleaf's text mode, which EDDI 5 uses."""

import re

from builder.importers.eddi.templates.formulas import UNREADABLE, Untranslatable
from builder.importers.eddi.templates.nodes import Choice, Gap, Insert, Let, Loop, Node, Tree

SIGN = re.compile(r"\[[\[(]\s*\$\{|\[#\s*(?:th:block\s+)?th:")
QUOTED = r"""'(?:[^'\\]|\\.){0,2000}+'|"[^"]{0,2000}+\""""
INNER = rf"""(?:{QUOTED}|\{{(?:{QUOTED}|[^{{}}'"]){{0,2000}}+\}}|[^{{}}'"\[\]]){{1,2000}}?"""
MARK = re.compile(
    rf"\[\[(?=[^\[\]{{]{{0,200}}\$\{{)(?P<escaped>{INNER})\]\]"
    rf"|\[\((?=[^\[\]{{]{{0,200}}\$\{{)(?P<raw>{INNER})\)\]"
    rf"|\[#(?:th:block)?(?P<attributes>(?:\s*+th:\w++\s*+=\s*+(?:{QUOTED}))++)\s*+(?P<empty>/)?\]"
    r"|(?P<end>\[/(?:th:block)?\])",
    re.DOTALL,
)
BROKEN = re.compile(r"(\[[\[(]\s*\$\{.*?(?:[\])]\]|$))", re.MULTILINE)
ATTRIBUTE = re.compile(rf"th:(\w+)\s*=\s*({QUOTED})", re.DOTALL)
EACH = re.compile(r"\s*(\w+)\s*(?:,\s*(\w+)\s*)?:(.+)", re.DOTALL)
ORDER = ("each", "if", "unless", "with", "text", "utext")
"""In which an element's attributes take effect, however they are written."""


def parse(source: str) -> list[Node]:
    """Raises `Untranslatable`."""
    tree, at = Tree(), 0
    for mark in MARK.finditer(source):
        add_text(source[at : mark.start()], tree)
        at = mark.end()
        if mark["end"]:
            tree.close()
        elif mark["attributes"]:
            tree.open(element(mark["attributes"], tree.current))
            if mark["empty"]:
                tree.close()
        else:
            tree.add(Insert(mark["escaped"] or mark["raw"]))
    add_text(source[at:], tree)
    return tree.finished()


def add_text(text: str, tree: Tree) -> None:
    for at, part in enumerate(BROKEN.split(text)):
        if at % 2 == 0 and SIGN.search(part):
            raise Untranslatable(UNREADABLE)
        tree.add(Gap(UNREADABLE) if at % 2 else part)


def element(attributes: str, outer: list[Node]) -> list[Node]:
    """Add a node for each attribute, one inside the other, and return the place for the element's content."""
    given = {name: value[1:-1] for name, value in ATTRIBUTE.findall(attributes)}
    if unknown := given.keys() - {*ORDER}:
        outer.append(Gap(f"the attribute th:{min(unknown)}"))
        return []
    for name in filter(given.__contains__, ORDER):
        inner: list[Node] = []
        outer.append(node_of(name, given[name], inner))
        outer = inner
    return outer


def node_of(attribute: str, value: str, body: list[Node]) -> Node:
    if attribute == "each":
        if not (each := EACH.fullmatch(value)):
            raise Untranslatable("a loop that cannot be read")
        return Loop(each[1], each[3], body, each[2] or f"{each[1]}Stat")
    if attribute == "with":
        name, _, formula = value.partition("=")
        return Let(name.strip(), formula, body)
    if attribute in ("if", "unless"):
        return Choice([(value if attribute == "if" else f"not ({value})", body)])
    return Insert(value)
