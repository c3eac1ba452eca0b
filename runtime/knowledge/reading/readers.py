"""Takes the text out of a file. This runs in a confined process, and imports no Django."""

import re
import zipfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import msgspec
lazy import anydoc
lazy import chardet
lazy from selectolax.lexbor import LexborHTMLParser
lazy from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from builder import limits
from builder.errors import PlatformError
lazy from runtime.knowledge.reading import sheets
lazy from runtime.knowledge.reading.office import document_text, margin_lines, table_lines
lazy from runtime.tools.builtin.pdf.documents import opened
lazy from runtime.tools.builtin.pdf.layout import Layout
lazy from runtime.tools.builtin.scraper import pages
lazy from runtime.tools.builtin.scraper.text import text_of

OFFICE = ("docx", "doc", "odt", "rtf", "epub", "pptx", "ppt", "odp", "xlsx", "xlsm", "xls", "ods")
TYPES = "PDF, Word, PowerPoint, Excel, OpenDocument, RTF, EPUB, CSV, HTML, Markdown and text"
LOCKED = "It is encrypted and needs a password. Add a copy without one."
DAMAGED = "It is damaged, or is not what its name says."
CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\ufeff\ufffe\u00ad\ud800-\udfff]")
ARABIC = re.compile(r"[\u0621-\u064a]{4}")
ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")


@dataclass
class File:
    path: Path
    content_type: str
    title: str = ""
    notes: list[str] = field(default_factory=list)

    def decoded(self) -> str:
        data, era = self.path.read_bytes(), chardet.EncodingEra.MODERN_WEB
        if not (
            encoding := chardet.detect(data, False, era, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
        ):
            raise PlatformError("This is not text, or not in a known encoding. Save it as UTF-8.")
        if not data.isascii() and not encoding.lower().startswith("utf"):
            if len(re.findall(r"[^\0-\x7f\ufffd]", loose := data.decode(errors="replace"))) > 3 * loose.count("\ufffd"):
                raise UnicodeError  # Mostly UTF-8, so any other encoding would garble it.
            self.notes.append(f"It was read as {encoding}. If letters look wrong, save it as UTF-8.")
        return data.decode(encoding)


def plain(file: File) -> Iterator[str]:
    yield file.decoded()


def table(file: File) -> Iterator[str]:
    text = re.sub(r"\A\"?sep=.\"?\r?\n", "", CONTROLS.sub("", file.decoded()))
    markdown = anydoc.to_markdown_bytes(text.encode(), "csv") if text.strip() else ""  # Far leaner than its model.
    rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in markdown.split("\n") if line.strip("|- "))
    yield "\n".join(table_lines([ESCAPED.sub(r"\1", cell.strip()) for cell in row] for row in rows))


def office(file: File) -> Iterator[str]:
    if zipfile.is_zipfile(file.path):
        with zipfile.ZipFile(file.path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
                raise PlatformError(f"Unpacked, it is larger than the limit of {limits.UNPACKED_BYTES // 10**6} MB.")
            yield from (f"{line}\n\n" for line in margin_lines(archive))
    data, has_hidden = sheets.for_reading(file.path.read_bytes())
    if has_hidden:
        file.notes.append("Hidden rows, columns and sheets were left out. Show them to add them.")
    yield document_text(anydoc.to_document(data))


def html(file: File) -> Iterator[str]:
    data = file.path.read_bytes()
    is_declared = http_content_type_encoding(file.content_type) or html_body_declared_encoding(data)
    page = LexborHTMLParser(html_to_unicode(file.content_type, data)[1] if is_declared else file.decoded())
    file.title = pages.title_of(page)
    for node in page.css(pages.NAVIGATION):  # Hidden parts stay: they are the answers of a folded FAQ.
        node.decompose(recursive=False)
    if not (page.body and (text := text_of(page.body))):
        raise PlatformError("The page has no text. It may need JavaScript, which is not run.")
    yield text


def pdf(file: File) -> Iterator[str]:
    count, without_text, layout, has_arabic = len(document := opened(file.path)), [], Layout(), False
    for number in range(count):
        if number % 100 == 99:  # PDFium keeps all that it has parsed until the document is closed.
            document.close()
            document = opened(file.path)
        text = layout.text_of(document[number])
        has_arabic = has_arabic or bool(ARABIC.search(text))
        if text:
            yield text + ("\n\n" if text[-1] in ".!?。" else "\n")
        else:
            without_text.append(str(number + 1))
    if len(without_text) == count:
        raise PlatformError("The PDF has no text. It is probably scanned, and needs OCR first.")
    if without_text:
        listed = ", ".join(without_text[:20]) + (", …" if len(without_text) > 20 else "")
        file.notes.append(f"These pages have no text, and may be scanned: {listed}.")
    if has_arabic:
        file.notes.append("Arabic letters can come out of a PDF in the wrong order. If so, add the original document.")


Reader = Callable[[File], Iterator[str]]
BY_ENDING: dict[str, Reader] = {
    "pdf": pdf,
    **dict.fromkeys(OFFICE, office),
    **dict.fromkeys(("csv", "tsv"), table),
    **dict.fromkeys(("html", "htm", "xhtml"), html),
    **dict.fromkeys(("md", "markdown", "mdx", "txt", "text", "rst"), plain),
}
BY_TYPE = {"text/html": html, "application/xhtml+xml": html, "text/csv": table}


def ending(name: str) -> str:
    return PurePosixPath(name).suffix.lower().removeprefix(".")


def reader_for(file: File, name: str) -> Reader:
    """By its content first: web servers and people both mislabel files."""
    with file.path.open("rb") as content:
        start = content.read(8)
    if start.startswith(b"%PDF-"):
        return pdf
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        return office
    if ending(name) in ("doc", "xls") and start.removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
        return html  # What many programs export "for Excel".
    kind = file.content_type.partition(";")[0].strip()
    if reader := BY_TYPE.get(kind) or BY_ENDING.get(ending(name)) or (plain if kind.startswith("text/") else None):
        return reader
    raise PlatformError(f"This type of file cannot be read. These can: {TYPES}.")


def read(source: Path, name: str, content_type: str, target: Path) -> str:
    """Write the text to `target`. Returns its own title and a note, as JSON. Raises `PlatformError`."""
    file, has_text = File(source, content_type), False
    try:
        with target.open("w", encoding="utf-8") as output:
            for text in reader_for(file, name)(file) if source.stat().st_size else ():
                text = CONTROLS.sub("", "\n".join(line.rstrip() for line in re.split(r"\r\n?|[\n\f\v]", text)))
                output.write(re.sub(r"\n{3,}", "\n\n", text))
                has_text = has_text or bool(text.strip())
    except PlatformError, MemoryError, OSError:
        raise
    except anydoc.EncryptedError:
        raise PlatformError(LOCKED) from None
    except anydoc.ResourceLimitError:
        raise PlatformError("It is too large or too complex. Split it into smaller files.") from None
    except UnicodeError:
        raise PlatformError("Its text is in mixed or broken encodings. Save it as UTF-8.") from None
    except Exception:  # On a malformed file, parsers raise nearly any kind.
        raise PlatformError(DAMAGED) from None
    if not has_text:
        raise PlatformError("It has no text.")
    return msgspec.json.encode([CONTROLS.sub("", file.title), " ".join(file.notes)]).decode()
