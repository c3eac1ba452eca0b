"""CSV as people and spreadsheets save it. Values stay text, since 007 and 1,234 have no one reading."""

import csv
import io
import re
from itertools import count
from statistics import mode
from typing import NamedTuple

from builder import limits
from builder.errors import PlatformError

DELIMITERS = ",;\t|"


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without the empty ones at its end."""
    fields: int


def read(text: str, delimiter: str) -> tuple[list[dict[str, str]], str]:
    """The records, and a note on anything that was left out."""
    delimiter = "\t" if delimiter in ("\\t", "tab") else delimiter
    if len(delimiter) > 1 or delimiter in ('"', "\n", "\r"):
        raise PlatformError("`delimiter` must be one character, such as , or ;.")
    if declared := re.match(r'"?sep=([^"\r\n])"?(?=[\r\n])', text):  # Excel's hint.
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    try:
        rows = rows_of(text, delimiter or find_delimiter(text), strict=True)
    except csv.Error as error:
        raise PlatformError(f"The CSV has a quote that is stray or never closed ({error}).") from None
    if not rows:
        raise PlatformError("The CSV has no values.")
    start = header_position(rows)
    header, *body = rows[start:]
    if wide := next((row for row in body if len(row.cells) > header.fields), None):
        raise PlatformError(
            f"Line {wide.line} has {len(wide.cells)} values, but the header on line {header.line} has {header.fields}. "
            "Quote values that hold the delimiter, or set `delimiter`."
        )
    names = column_names(header.cells, max(len(row.cells) for row in rows[start:]))
    records = [dict(zip(names, row.cells + [""] * len(names), strict=False)) for row in body]
    return records, f"Line {header.line} is the header. The lines above it were left out." if start else ""


def rows_of(text: str, delimiter: str, strict: bool = False) -> list[Row]:
    csv.field_size_limit(limits.TOOL_INPUT_CHARACTERS)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows, line = [], 1
    for fields in reader:
        cells = [field.strip() for field in fields]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells, len(fields)))
        line = reader.line_num + 1
    return rows


def find_delimiter(text: str) -> str:
    """The one that makes the largest share of the rows as wide as the header."""

    def evenness(delimiter: str) -> float:
        rows = rows_of(text, delimiter)
        width = rows[header_position(rows)].fields if rows else 0
        return sum(row.fields == width for row in rows) / len(rows) if width > 1 else 0

    scores = {delimiter: evenness(delimiter) for delimiter in DELIMITERS}
    best, *equals = (delimiter for delimiter, score in scores.items() if score == max(scores.values()))
    if equals and scores[best]:
        raise PlatformError(f"The columns could be split by {best!r} or by {equals[0]!r}. Set `delimiter`.")
    return best


def header_position(rows: list[Row]) -> int:
    """Skips titles: lines of one cell, and narrow lines that an empty line sets apart from the table."""
    width = min(mode(row.fields for row in reversed(rows)), max(len(row.cells) for row in rows))
    start = 0
    for at, row in enumerate(rows[:-1]):
        if len(row.cells) >= width:
            break
        if (len(row.cells) == 1 and at == start) or rows[at + 1].line > row.line + 1:
            start = at + 1
    return start


def column_names(cells: list[str], width: int) -> list[str]:
    """A name for each column, and no two alike."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells + [""] * (width - len(cells)), 1):
        name = cell or f"column_{number}"
        candidates = (f"{name}_{copy}" if copy > 1 else name for copy in count(1))
        names[next(each for each in candidates if each not in names)] = None
    return list(names)
