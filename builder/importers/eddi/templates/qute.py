"""Qute, which EDDI 6 uses. A brace before anything but a name is text, so JSON needs no escapes."""

import re

from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.templates.nodes import DEEPEST, Choice, Gap, Insert, Let, Loop, Node, Tree

SIGN = re.compile(
    r"(?<!\$)\{(?:(?:properties|memory|context|userInfo|conversationInfo)\.\w|#(?:if|for|each|when|switch|let) )"
)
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
WORDS = re.compile(r"""'[^']*'|"[^"]*"|\S+""")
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
            if mark["end"] not in ("{/is}", "{/case}", "{/else}"):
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
    if name in ("else", "is", "case"):
        tree.close()
        branch(tree.current[-1], name, parameters, body)
    elif name in ("when", "switch"):
        tree.add(Choice([], parameters))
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
        tree.add(Gap(f"the section #{name}"))
    if not parameters.endswith("/"):
        tree.open(body)


def branch(node: Node, name: str, parameters: str, body: list[Node]) -> None:
    match node:
        case Choice(branches, subject) if name == "else" or subject:
            if len(branches) >= DEEPEST * 2:
                raise Untranslatable("a choice with too many branches")
            test = (parameters.removeprefix("if ") or "true") if name == "else" else case_test(subject, parameters)
            branches.append((test, body))
        case Loop() if name == "else":
            node.otherwise = body
        case Gap():
            pass
        case _:
            raise Untranslatable(f"a misplaced #{name}")


def case_test(subject: str, parameters: str) -> str:
    """Such as `7`, `gt 7` or `in 1 2`. A word in capitals is the name of a constant."""
    words = [f"'{word}'" if re.fullmatch(r"[A-Z][A-Z\d_]*", word) else word for word in WORDS.findall(parameters)]
    sign, *values = words if len(words) > 1 else ["==", *words]
    if sign in ("in", "ni", "!in"):
        among = " || ".join(f"({subject}) == {each}" for each in values)
        return among if sign == "in" else f"!({among})"
    return f"({subject}) {'!=' if sign == 'not' else sign} {' '.join(values)}"
