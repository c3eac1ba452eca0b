"""An office document as plain lines. Its library's own Markdown would leave a merged cell's later rows empty."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from xml.etree import ElementTree

from anydoc import Block, CellSlot, Document, Inline

from builder import limits

WORD_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
PAGE_NUMBER = re.compile(r"\W*((page|seite)\W*)?\d{0,4}\W*((of|von)\W*\d{0,4}\W*)?", re.IGNORECASE)


def margin_lines(archive: zipfile.ZipFile) -> list[str]:
    """The page headers and footers of a DOCX or an ODT, each once. The library leaves them out."""
    lines = (" ".join(line.split()) for line in chain(word_margins(archive), open_margins(archive)))
    return [line for line in dict.fromkeys(lines) if not PAGE_NUMBER.fullmatch(line)]


def word_margins(archive: zipfile.ZipFile) -> Iterator[str]:
    for name in filter(WORD_MARGIN.fullmatch, archive.namelist()):
        for paragraph in ElementTree.fromstring(archive.read(name)).iterfind(".//{*}p"):
            if paragraph.find(".//{*}p") is None:  # A text box's paragraphs come by themselves.
                yield "".join(map(margin_text, paragraph.iterfind(".//{*}r/*")))


def open_margins(archive: zipfile.ZipFile) -> Iterator[str]:
    if {"mimetype", "styles.xml"} <= {*archive.namelist()} and archive.read("mimetype").endswith(b".text"):
        styles = re.sub(rb"<text:(tab|s|line-break)\b[^>]*/>", b" ", archive.read("styles.xml"))
        for margin in ElementTree.fromstring(styles).iterfind(".//{*}master-page/*"):
            if "false" not in margin.attrib.values():  # Switched off.
                yield from ("".join(paragraph.itertext()) for paragraph in margin.iterfind(".//{*}p"))


def margin_text(part: ElementTree.Element) -> str:
    return {"t": part.text or "", "tab": " ", "ptab": " ", "br": " "}.get(part.tag.partition("}")[2], "")


def document_text(document: Document) -> str:
    notes = (f"[^{note.id}]: {flat(note.blocks)}" for note in document.notes)
    return "\n\n".join([*map(block_text, document.blocks), *notes])


def block_text(block: Block) -> str:
    if table := block.table:
        grid = table.grid
        if table.kind == "layout":
            cells = (slot.cell for row in grid for slot in row if slot.cell)
            return "\n\n".join(block_text(each) for cell in cells for each in cell.blocks)
        return "\n".join(table_lines([row_of(slots, grid) for slots in grid]))
    if listing := block.list:
        return "\n".join(
            f"{item.marker_label or ('-' if listing.marker == 'bullet' else f'{number}.')} "
            + "\n".join(map(block_text, item.blocks)).replace("\n", "\n  ")
            for number, item in enumerate(listing.items, listing.start)
        )
    mark = "#" * block.level + " " if block.level else ""
    return mark + (block.text or inline_text(block.content) or "\n".join(map(block_text, block.blocks or ())))


def inline_text(parts: list[Inline] | None) -> str:
    return "".join(map(part_text, parts or ()))


def part_text(part: Inline) -> str:
    match part.kind:
        case "link" if part.target and part.target.kind == "external":
            return f"[{inline_text(part.content)}]({part.target.value})"
        case "text" if part.style and part.style.strike:
            return f"~~{part.text}~~"
        case "note_ref":
            return f"[^{part.note_id}]"
        case "line_break":
            return "\n"
        case "checkbox":
            return "[x]" if part.checked else "[ ]"
    return part.text or part.alt or inline_text(part.content)


def flat(blocks: list[Block]) -> str:
    return " ".join(" ".join(map(block_text, blocks)).split())


def row_of(slots: list[CellSlot], grid: list[list[CellSlot]]) -> list[str]:
    """A merged cell stands in each of its places, unless it is all that the row holds."""
    own = [flat(slot.cell.blocks) if slot.cell else "" for slot in slots]
    if sum(map(bool, own)) < 2 and all(slot.cell or grid[slot.origin_row or 0] is slots for slot in slots):
        return own
    return [text if slot.cell else covering(slot, grid) for text, slot in zip(own, slots, strict=True)]


def covering(slot: CellSlot, grid: list[list[CellSlot]]) -> str:
    cell = grid[slot.origin_row or 0][slot.origin_col or 0].cell
    return flat(cell.blocks)[: limits.MERGED_CELL_CHARACTERS] if cell else ""


def table_lines(rows: Iterable[list[str]]) -> Iterator[str]:
    """Without empty rows, and with a title out of the table, so that its first row is its header."""
    has_begun = False
    for cells in filter(any, rows):
        has_begun = has_begun or any(cells[1:])
        yield f"| {' | '.join(cell.replace('|', r'\|') for cell in cells)} |" if has_begun else cells[0]
