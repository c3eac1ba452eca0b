"""Cuts a text into passages, where a reader would pause."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple, TextIO

SIZE = 1_000
SHORTEST = 400
OVERLAP = 200
LONGEST_HEADER = 300
HEADER_ROWS = 3
SENTENCE_END = r"[.!?…؟।։።][\"'”»)]*\s+|[。！？][」』”]*\s*"  # noqa: RUF001
PAUSES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (r"\n(?=#{1,6} )", r"^(?!#).+\n\n+", r"^\|.*\n|[.!?。]\n", SENTENCE_END, r"\n", r"\s")
]


class Part(NamedTuple):
    text: str
    repeated: int
    """Without this many characters at their starts, the parts add up to the whole text."""


def split(file: TextIO) -> Iterator[Part]:
    """Holds only one passage in memory."""
    lead = rest = ""
    while rest := rest + file.read(SIZE + 1 - len(rest)):
        room = SIZE - len(lead)
        end = len(rest) if len(rest) <= room else last_pause(rest, room)
        text, rest = lead + rest[:end], rest[end:]
        yield Part(text, len(lead))
        header = table_header(text)
        lead = header if header and rest.startswith("|") else last_sentence(text)


def last_pause(text: str, room: int) -> int:
    for pause in PAUSES:
        if ends := [found.end() for found in pause.finditer(text) if SHORTEST <= found.end() <= room]:
            return ends[-1]
    return room


def table_header(text: str) -> str:
    """The top of the table that the text ends in, down to the row that names each column. Rows mean little without."""
    rows = list(takewhile(lambda line: line.startswith("|"), reversed(text.splitlines(keepends=True))))[::-1]
    height = next((height for height, row in enumerate(rows[:HEADER_ROWS], 1) if names_each_column(row)), 1)
    return next((top for top in ("".join(rows[:height]), *rows[:1]) if len(top) <= LONGEST_HEADER), "")


def names_each_column(row: str) -> bool:
    cells = [cell.strip() for cell in row.strip().removesuffix("|").split("|")[2:]]  # The corner may be empty.
    return all(cells) and len(set(cells)) == len(cells)


def last_sentence(text: str) -> str:
    """What the next passage begins with, if it goes on in the same paragraph."""
    tail = text[-OVERLAP:]
    found = None if tail.endswith("\n\n") else re.search(SENTENCE_END, tail)
    return tail[found.end() :] if found else ""
