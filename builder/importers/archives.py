"""ZIP archives, read in memory and within the limits. Nothing is ever unpacked to disk."""

import io
import posixpath
import zipfile
import zlib
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from builder import limits
from builder.errors import PlatformError, TooLarge

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
LITTER = ("__macosx", ".ds_store", "thumbs.db", "desktop.ini")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError)


@dataclass(frozen=True)
class Archive:
    files: dict[str, bytes]
    """By their paths, with forward slashes."""


def is_archive(content: bytes) -> bool:
    return content.startswith(SIGNATURES)


def pack(folder: Path) -> bytes:
    """An export that a browser unpacked on download, packed again. `unpack` then holds it to the limits."""
    paths = sorted(islice(folder.rglob("*.json"), limits.ARCHIVE_FILES + 1))
    if sum(path.stat().st_size for path in paths) > limits.ARCHIVE_UNPACKED_BYTES:
        raise TooLarge(f"A folder may hold at most {limits.ARCHIVE_UNPACKED_BYTES // 10**6} MB of JSON.")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in paths:
            archive.write(path, path.relative_to(folder))
    return buffer.getvalue()


def unpack(content: bytes) -> Archive:
    """Raises `PlatformError` if the archive is damaged, encrypted or too large."""
    if len(content) > limits.AGENT_FILE_BYTES:
        raise TooLarge(f"An archive may be at most {limits.AGENT_FILE_BYTES // 10**6} MB.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = [entry for entry in archive.infolist() if is_wanted(path_of(entry))]
            check(entries)
            return Archive({path_of(entry): content_of(archive, entry) for entry in entries})
    except DAMAGE as error:
        raise PlatformError(f"The archive is damaged: {str(error)[:200] or 'it ends too early'}.") from None


def path_of(entry: zipfile.ZipInfo) -> str:
    """Some programs on Windows write backslashes."""
    return entry.filename.replace("\\", "/")


def is_wanted(path: str) -> bool:
    """Not a folder, nor what macOS and Windows leave in one."""
    name = posixpath.basename(path)
    return bool(name) and not name.startswith("._") and not any(part in LITTER for part in path.lower().split("/"))


def check(entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > limits.ARCHIVE_FILES:
        raise TooLarge(f"An archive may hold at most {limits.ARCHIVE_FILES:,} files.")
    if sum(entry.file_size for entry in entries) > limits.ARCHIVE_UNPACKED_BYTES:
        raise TooLarge(f"An archive may hold at most {limits.ARCHIVE_UNPACKED_BYTES // 10**6} MB when unpacked.")
    if any(entry.flag_bits & 1 for entry in entries):
        raise PlatformError("The archive has a password. Pack it again without one.")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise PlatformError("The archive is compressed in an unusual way. Pack it again as a plain ZIP (Deflate).")


def content_of(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Asking for a size keeps an entry that understates its own from being inflated whole."""
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)
