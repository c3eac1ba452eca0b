"""Qute, which EDDI 6 uses. A brace before anything but a name is text, so JSON needs no escapes."""

import re

from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.templates.nodes import DEEPEST, Choice, Insert, Let, Loop, Node, Tree

SIGN = re.compile(r"(?<!\$)\{(?:(?:properties|memory|context|userInfo|conversationInfo)\.\w|#(?:if|for|each) )")
INNER = r"""(?:'[^']{0,2000}+'|"[^"]{0,2000}+"|[^{}'"]){0,2000}+"""
MARK = re.compile(
    r"\\(?P<brace>[{}])"
    r"|(?P<reference>\$\{\w++:[^{}]*+\})"
    r"|\{\|(?P<verbatim>(?:(?!\{\|).)*?)\|\}"
    r"|\{!(?:(?!\{!).)*?!\}"
    rf"|\{{#(?P<section>\w++)(?P<parameters>{INNER})\}}"
    r"|(?P<end>\{/\w*+\})"
    rf"|\{{(?P<formula>[^\W\d]{INNER})\}}",
    re.DOTALL,
)
OR = re.compile(r"""^([^'" ]+) or """)
"""Outside a test, `or` gives a default."""
FOR = re.compile(r"(\w+)\s+in\s(.+)", re.DOTALL)


def parse(source: str) -> list[Node]:
    """Raises `Untranslatable`."""
    tree, at = Tree(), 0
    for mark in MARK.finditer(source):
        before, at = source[at : mark.start()], mark.end()
        if (mark["section"] or mark["end"]) and (rest := rest_of_own_line(source, mark)):
            before, at = before.rstrip(" \t"), rest
        tree.add(before)
        if mark["section"]:
            section(mark["section"], mark["parameters"].strip(), tree)
        elif mark["end"]:
            tree.close()
        elif mark["formula"]:
            tree.add(Insert(OR.sub(r"\1 ?: ", mark["formula"])))
        else:
            tree.add(mark["brace"] or mark["reference"] or mark["verbatim"] or "")
    tree.add(source[at:])
    return tree.finished()


def rest_of_own_line(source: str, mark: re.Match[str]) -> int:
    """Where the next line begins, if the tag stands alone on its own. Qute leaves such a line out."""
    after = re.compile(r"[ \t]*\r?\n").match(source, mark.end())
    return after.end() if after and not source[source.rfind("\n", 0, mark.start()) + 1 : mark.start()].strip() else 0


def section(name: str, parameters: str, tree: Tree) -> None:
    body: list[Node] = []
    if name == "else":
        tree.close()
        if not isinstance(choice := tree.current[-1], Choice):
            raise Untranslatable("an else outside an if")
        if len(choice.branches) >= DEEPEST * 2:
            raise Untranslatable("an if with too many branches")
        choice.branches.append((parameters.removeprefix("if ") or "true", body))
    elif name == "if":
        tree.add(Choice([(parameters, body)]))
    elif name == "each":
        tree.add(Loop("it", parameters, body))
    elif name == "for" and (each := FOR.fullmatch(parameters)):
        tree.add(Loop(each[1], each[2], body))
    elif name in ("let", "set"):
        variable, _, formula = parameters.partition("=")
        tree.add(Let(variable.strip(), formula, body))
    else:
        raise Untranslatable(f"the section #{name}")
    tree.open(body)
