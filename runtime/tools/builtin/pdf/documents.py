"""Takes text and facts out of a fetched PDF."""

import re
import time
from pathlib import Path

lazy from pypdfium2 import PdfDocument, PdfiumError, raw

from builder import limits
from builder.errors import PlatformError
lazy from runtime.tools.builtin.pdf.layout import Layout

NO_TEXT = "(No text: blank, or a scanned image.)"
LOCKED = "The PDF is encrypted and needs a password. Use a copy without one."
DAMAGED = "The PDF is damaged and cannot be read."


def opened(source: bytes | Path) -> PdfDocument:
    try:
        return PdfDocument(source)
    except PdfiumError as error:
        raise PlatformError(LOCKED if error.err_code == raw.FPDF_ERR_PASSWORD else DAMAGED) from None


def read(body: bytes, extract: str, first: int, last: int, offset: int) -> str:
    with opened(body) as pdf:
        try:
            return info(pdf) if extract == "info" else text(pdf, first, last, offset)
        except PdfiumError, UnicodeError:
            raise PlatformError(DAMAGED) from None


def info(pdf: PdfDocument) -> str:
    facts = (f"{name}: {value[:500]}" for name, value in pdf.get_metadata_dict(skip_empty=True).items())
    return re.sub(r"(?<=Date: )D:(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", "\n".join([f"Pages: {len(pdf)}", *facts]))


def page_text(pdf: PdfDocument, number: int) -> str:
    layout = Layout()
    if number > 1:
        layout.text_of(pdf[number - 2])  # A table may begin there.
    return layout.text_of(pdf[number - 1])


def text(pdf: PdfDocument, first: int, last: int, offset: int) -> str:
    """Reads only the pages that fit in one result. `offset` counts within the first."""
    count = len(pdf)
    end = min(last or count, count)
    if not 1 <= first <= end:
        raise PlatformError(f"The PDF has pages 1 to {count}. Choose `first_page` and `last_page` among them.")
    parts: list[str] = []
    room, has_text = limits.TOOL_PART_CHARACTERS, False
    deadline = time.monotonic() + limits.PARSER_SECONDS / 3
    for number in range(first, end + 1):
        if parts and (room <= 0 or time.monotonic() > deadline):
            return "\n\n".join([*parts, f"[Cut. To read on, call again with first_page={number}.]"])
        whole = page_text(pdf, number)
        start = offset if number == first else 0
        if not 0 <= start < max(len(whole), 1):
            raise PlatformError(f"`offset` is outside page {number}, which has {len(whole)} characters.")
        parts.append(f"[Page {number} of {count}]\n{whole[start : start + room] or NO_TEXT}")
        if len(whole) > start + room:
            return "\n\n".join(
                [*parts, f"[Cut. To read on, call again with first_page={number}, offset={start + room}.]"]
            )
        room, has_text = room - len(parts[-1]), has_text or bool(whole)
    if not has_text:
        raise PlatformError(f"Pages {first} to {end} hold no text. They are probably scanned, and need OCR first.")
    return "\n\n".join(parts)
