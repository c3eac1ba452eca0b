"""A PDF page's text, with its tables as rows of cells.

A PDF holds only words and their places. Read as plain text, a row loses its empty cells, and a value then seems to be
another column's. So columns are found from the places. No word is dropped, and text outside tables is left as it is.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter, itemgetter
from statistics import mode
from typing import Any

from pypdfium2 import PdfPage, PdfTextPage, raw

WORD_OR_SPACE = re.compile(r"[^\s\ufffe]+\ufffe?|[\s\ufffe]+")  # PDFium joins a hyphenated word by U+FFFE.
CELL_GAP, LINE_OVERLAP, ROW_GAP = 0.5, 0.3, 3
"""In heights of a line."""
CELL_LINES = 12
LEAST_COLUMNS = 3
"""With two, a value cannot be taken for another's."""


@dataclass(slots=True)
class Run:
    """Words that stand close together on a line. `start` and `end` are places in the page's text."""

    start: int
    end: int
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom


Span = tuple[float, float]


@dataclass(slots=True)
class Row:
    """Runs that stand side by side, with the further lines of their cells."""

    runs: list[Run]
    bottom: float

    @property
    def cells(self) -> list[Span]:
        return joined((run.left, run.right) for run in self.runs)


class Layout:
    """Give it a document's pages in order: a table that runs over a page's end keeps its columns."""

    def __init__(self) -> None:
        self.earlier: list[list[Span]] = []

    def text_of(self, page: PdfPage) -> str:
        quarters = quarters_of(characters := page.get_textpage())
        if (rotation := -90 * quarters % 360) != page.get_rotation():  # PDFium orders words as the page is shown.
            page.set_rotation(rotation)
            characters = page.get_textpage()
        text, parts, done = characters.get_text_range(), list[str](), 0
        earlier, self.earlier = self.earlier, []
        for rows in tables_in(rows_of(runs_of(words_of(characters, text, quarters), text))):
            cells = self.earlier = [row.cells for row in rows]
            if not parts and all(fits(each, joined(chain(*earlier))) for each in cells):
                self.earlier = earlier[:50] + cells
            if len(self.earlier) > 1 and len(columns := columns_of(self.earlier)) >= LEAST_COLUMNS:
                parts += [text[done : rows[0].runs[0].start], "\n".join(line_of(row, columns, text) for row in rows)]
                done = rows[-1].runs[-1].end
        page.close()
        text = "".join([*parts, text[done:]]).replace("\r\n", "\n")
        return re.sub(r"\u2010\n|\ufffe", "", text).strip()  # U+2010 is a browser's hyphenation.


def quarters_of(characters: PdfTextPage) -> int:
    """By how many quarter turns most of the text is turned."""
    sample = range(0, (count := characters.count_chars()) or 1, count // 50 + 1)
    return int(mode(round(raw.FPDFText_GetCharAngle(characters, at) / (math.pi / 2)) % 4 for at in sample))


def words_of(characters: PdfTextPage, text: str, quarters: int) -> Iterator[Run]:
    handle, first, last, at = characters.raw, raw.FS_RECTF(), raw.FS_RECTF(), 0
    for word in WORD_OR_SPACE.finditer(text):
        length = len(word[0].encode("utf-16-le")) // 2  # As PDFium counts.
        if word[0].strip():
            raw.FPDFText_GetLooseCharBox(handle, raw.FPDFText_GetCharIndexFromTextIndex(handle, at), first)
            end = at + max(length - 1 - word[0].endswith("\ufffe"), 0)
            raw.FPDFText_GetLooseCharBox(handle, raw.FPDFText_GetCharIndexFromTextIndex(handle, end), last)
            yield Run(*word.span(), *upright(first, last, quarters))
        at += length


def upright(first: Any, last: Any, quarters: int) -> tuple[float, float, float, float]:
    """The box around two characters, as it is once a page that lies on its side has been turned."""
    left, right = min(first.left, last.left), max(first.right, last.right)
    bottom, top = min(first.bottom, last.bottom), max(first.top, last.top)
    for _ in range(quarters):
        left, bottom, right, top = -top, left, -bottom, right
    return left, bottom, right, top


def runs_of(words: Iterable[Run], text: str) -> list[Run]:
    runs: list[Run] = []
    for word in words:
        if runs and goes_on(runs[-1], word, text):
            run = runs[-1]
            run.end, run.left, run.right = word.end, min(run.left, word.left), max(run.right, word.right)
        else:
            runs.append(word)
    return runs


def goes_on(run: Run, word: Run, text: str) -> bool:
    height = max(run.height, word.height)
    fixed_space = min(1.1 * (word.right - word.left) / (word.end - word.start), 0.75 * height)  # A typewriter's.
    is_close = max(word.left - run.right, run.left - word.right) < max(CELL_GAP * height, fixed_space)
    is_currency = run.end == run.start + 1 and text[run.start] in "$€£¥"  # Accounts set it far from its amount.
    return abs(word.bottom - run.bottom) < height / 2 and (is_close or is_currency)


def rows_of(runs: list[Run]) -> list[Row]:
    """A cell's lines come one after the other, so it takes the next cell to show that they are one row."""
    rows: list[Row] = []
    for run in runs:
        beside = 0
        while beside < min(len(rows), CELL_LINES + 1) and rows[~beside].bottom < run.top - LINE_OVERLAP * run.height:
            beside += 1
        row = Row([run], run.bottom)
        for _ in range(beside if beside <= CELL_LINES else 0):  # More than that is the page's next column.
            above = rows.pop()
            above.runs += row.runs
            row = Row(above.runs, min(above.bottom, row.bottom))
        rows.append(row)
    return rows


def tables_in(rows: list[Row]) -> Iterator[list[Row]]:
    """Each ends at its last row that has more than a first cell."""
    table: list[Row] = []
    columns: list[Span] = []
    length = 0
    for row in rows:
        cells, highest = row.cells, max(row.runs, key=attrgetter("top"))
        if table and not (abs(table[-1].bottom - highest.top) < ROW_GAP * highest.height and fits(cells, columns)):
            yield table[:length]
            table, columns = [], []
        if table or len(cells) > 1:
            table.append(row)
            columns = joined(columns + cells)
            if len(cells) > 1 or cells[0][0] > columns[0][1]:
                length = len(table)
    if table:
        yield table[:length]


def joined(spans: Iterable[Span]) -> list[Span]:
    """From left to right, with those that overlap as one."""
    found: list[Span] = []
    for left, right in sorted(spans):
        if found and left <= found[-1][1]:
            found[-1] = found[-1][0], max(found[-1][1], right)
        else:
            found.append((left, right))
    return found


def place_of(left: float, columns: list[Span]) -> int:
    return bisect_right(columns, left, key=itemgetter(0)) - 1


def fits(cells: list[Span], columns: list[Span]) -> bool:
    """No cell reaches over two columns, and no column over two cells."""
    whole = joined(columns + cells)
    return all(len({place_of(left, whole) for left, _ in spans}) == len(spans) for spans in (cells, columns))


def columns_of(rows: list[list[Span]]) -> list[Span]:
    """A centred heading may not touch its values. So neighbours that share no row are joined: into the fewest columns,
    and of those the narrowest."""
    strips = joined(cell for cells in rows for cell in cells)
    users: list[set[int]] = [set() for _ in strips]
    for number, cells in enumerate(rows):
        for left, _ in cells:
            users[place_of(left, strips)].add(number)
    best: list[list[Span]] = [[]]
    for end in range(len(strips)):
        options, taken, start = [], set[int](), end
        while start >= 0 and taken.isdisjoint(users[start]):
            options.append([*best[start], (strips[start][0], strips[end][1])])
            taken |= users[start]
            start -= 1
        best.append(min(options, key=lambda each: (len(each), sum(right - left for left, right in each))))
    return best[-1]


def line_of(row: Row, columns: list[Span], text: str) -> str:
    cells: list[list[str]] = [[] for _ in columns]
    for run in row.runs:
        cells[place_of(run.left, columns)].append(text[run.start : run.end].replace("|", r"\|"))
    return "| " + " | ".join(re.sub(r"[\ufffe\u2010] ", "", " ".join(" ".join(each).split())) for each in cells) + " |"
