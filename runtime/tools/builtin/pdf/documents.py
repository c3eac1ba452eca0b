"""Takes text and facts out of a fetched PDF."""

import io
import re
import time
from collections.abc import Mapping

lazy from pypdf import PdfReader
lazy from pypdf.errors import LimitReachedError

from builder import limits
from builder.errors import PlatformError

FACTS = ("Title", "Author", "Subject", "Keywords", "Creator", "Producer", "CreationDate", "ModDate")
NO_TEXT = "(No text: blank, or a scanned image.)"


def read(body: bytes, extract: str, first: int, last: int, offset: int) -> str:
    try:
        pdf = PdfReader(io.BytesIO(body))
        # Many PDFs are encrypted only to restrict editing, and open with an empty password.
        if pdf.is_encrypted and not pdf.decrypt(""):
            raise PlatformError("The PDF is encrypted and needs a password. Ask for a copy without one.")
        return info(pdf) if extract == "info" else text(pdf, first, last, offset)
    except PlatformError, MemoryError:
        raise
    except LimitReachedError:
        raise PlatformError("The PDF is too large or too complex once it is unpacked.") from None
    except Exception:  # On a malformed file, pypdf raises nearly any kind.
        raise PlatformError("The PDF is damaged and cannot be read.") from None


def info(pdf: PdfReader) -> str:
    stored: Mapping[str, object] = pdf.metadata or {}
    facts = {name: str(stored[f"/{name}"])[:500] for name in FACTS if f"/{name}" in stored}
    lines = [f"Pages: {len(pdf.pages)}", *(f"{name}: {value}" for name, value in facts.items() if value)]
    return re.sub(r"(?<=Date: )D:(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", "\n".join(lines))


def text(pdf: PdfReader, first: int, last: int, offset: int) -> str:
    """Reads only the pages that fit in one result. `offset` counts within the first."""
    count = len(pdf.pages)
    end = min(last or count, count)
    if not 1 <= first <= end:
        raise PlatformError(f"The PDF has pages 1 to {count}. Choose `first_page` and `last_page` among them.")
    parts: list[str] = []
    room, has_text = limits.TOOL_PART_CHARACTERS, False
    deadline = time.monotonic() + limits.PARSER_SECONDS / 3
    for number in range(first, end + 1):
        if parts and (room <= 0 or time.monotonic() > deadline):
            return "\n\n".join([*parts, f"[Cut. To read on, call again with first_page={number}.]"])
        whole = pdf.pages[number - 1].extract_text().strip()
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
