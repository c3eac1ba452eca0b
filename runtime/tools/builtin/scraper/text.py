"""HTML as lines of plain text."""

import re
from itertools import count, takewhile

from selectolax.lexbor import LexborNode

from builder import limits

UNSEEN = {"script", "style", "noscript", "template", "svg", "iframe", "head", "-comment"}
BLOCKS = {
    "address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dt", "figcaption", "footer",
    "form", "header", "hr", "main", "nav", "option", "p", "section", "summary", "table", "tr",
}  # fmt: skip
WIDEST_SPAN = 30
MARKS = {"li": "- ", **{f"h{level}": "#" * level + " " for level in range(1, 7)}}


def text_of(root: LexborNode) -> str:
    """A line for each block or table row. It walks without recursion, since pages nest to any depth."""
    spell_out(root)
    lines: list[str] = []
    line: list[str] = []
    mark = ""
    waiting: list[tuple[LexborNode | None, bool]] = [(None, False), (root, False)]  # None ends a line.
    while waiting:
        node, in_cell = waiting.pop()
        tag = (node.tag or "") if node else ""
        breaks = not node or tag == "pre" or tag in BLOCKS or tag in MARKS
        if breaks and in_cell and sum(map(len, line[-20:])) < 200:  # Long cells are layout, not data.
            line.append(" ")
        elif breaks:
            if words := "".join(line).split():
                lines.append(mark + " ".join(words))
                mark = ""
            line, mark = [], MARKS.get(tag, mark if node else "")
        if not node or (tag in UNSEEN and node is not root):
            continue
        if tag == "pre":
            lines.append(node.text().strip("\n"))
        elif tag == "-text":
            line.append(node.text_content or "")
        else:
            if is_cell := tag in ("td", "th") and node is not root:
                line.append(" | ")
            in_cell = is_cell or (in_cell and tag != "table")
            waiting += [(None, in_cell)] if breaks else []
            waiting += [(child, in_cell) for child in reversed(list(node.iter(include_text=True)))]
    return "\n".join(lines)


def spell_out(root: LexborNode) -> None:
    """Write into the page what only its look says: raised and struck text, and cells that span others."""
    for node in root.css("sup"):
        node.insert_before("^")
    for node in root.css("del, s, strike"):
        node.insert_before("~~")
        node.insert_after("~~")
    for group in root.css("thead, tbody, tfoot"):
        above: dict[int, tuple[str, int]] = {}
        for number, row in enumerate(group.iter()):
            fill_spans(row, number, above)


def fill_spans(row: LexborNode, number: int, above: dict[int, tuple[str, int]]) -> None:
    """`above` holds, by column, the text of a spanning cell and its last row."""

    def covered(start: int) -> list[str]:
        columns = takewhile(lambda column: above.get(column, ("", -1))[1] >= number, count(start))
        return [f" | {above[column][0]}" for column in columns]

    cells, column = [cell for cell in row.iter() if cell.tag in ("td", "th")], 0
    for cell in cells:
        if before := covered(column):
            cell.insert_before("".join(before))
        column += len(before)
        wide, high = span(cell, "colspan"), span(cell, "rowspan")
        if len(cells) == 1 or wide > WIDEST_SPAN:  # It only means "the rest of the row".
            wide = 1
        if wide * high > 1:
            text = " ".join(cell.text().split())[: limits.MERGED_CELL_CHARACTERS]
            above |= dict.fromkeys(range(column, column + wide), (text, number + high - 1))
        column += 1
    if cells and (after := covered(column)):
        cells[-1].insert_after("".join(after))


def span(cell: LexborNode, name: str) -> int:
    return int(found[0]) if (found := re.match(r"[1-9]\d{0,2}", (cell.attributes.get(name) or "").strip())) else 1
