"""The files of an export, found by the ids that link them."""

import posixpath
import re
from dataclasses import dataclass, field

from pydantic import ValidationError

from builder import limits
from builder.errors import PlatformError, TooLarge
from builder.importers.archives import Archive
from builder.importers.eddi import formats
from builder.spec import files
from builder.spec.base import check_data, problem_of

FILE = re.compile(r"(?:.*/)?(?P<id>[^/]+)\.(?P<kind>[a-z]+)\.json", re.IGNORECASE)
LINK = re.compile(r"/(?P<id>[^/?]+)/?(?:\?(?:.*&)?version=(?P<version>\d+).*)?$")


def agents_in(archive: Archive) -> list[str]:
    return [path for path in archive.files if path.lower().endswith((".bot.json", ".agent.json"))]


def id_in(link: object) -> str:
    return found["id"] if (found := LINK.search(str(link).strip()[-300:])) else ""


@dataclass
class Export:
    archive: Archive
    paths: dict[str, list[str]] = field(default_factory=dict)
    """Of the files with each id, apart from descriptors."""
    bytes_read: int = 0

    def __post_init__(self) -> None:
        self.folded = {path.lower(): path for path in self.archive.files}
        for path in self.archive.files:
            if (found := FILE.fullmatch(path)) and found["kind"].lower() != "descriptor":
                self.paths.setdefault(found["id"].lower(), []).append(path)

    def read[P: formats.Part](self, kind: type[P], path: str) -> P:
        """Raises `PlatformError`, which names the file."""
        self.bytes_read += len(content := self.archive.files[path])
        if self.bytes_read > limits.AGENT_FILE_BYTES * 2:  # One file may be linked many times.
            raise TooLarge(f"The agent's parts hold more than {limits.AGENT_FILE_BYTES * 2 // 10**6} MB.")
        try:
            check_data(data := files.read_json(content))
        except PlatformError as error:
            raise PlatformError(f"{path} is damaged. {error.message}") from None
        return parsed(kind, data, path)

    def find(self, link: object, folder: str = "") -> str:
        """The path of the file that a link names: the one in `folder`, or else the one of the linked version."""
        if not (paths := self.paths.get(id_in(link).lower())):
            raise PlatformError(f"The archive is incomplete: it has no file for {str(link)[:200]}.")
        version = f"/{found['version']}" if (found := LINK.search(str(link)[-300:])) else ""
        folders = {posixpath.dirname(path): path for path in paths}
        return folders.get(folder) or next((folders[each] for each in folders if each.endswith(version)), paths[0])

    def descriptor(self, path: str) -> formats.Descriptor:
        """Names live there."""
        found = self.folded.get(f"{path.rsplit('.', 2)[0]}.descriptor.json".lower())
        return self.read(formats.Descriptor, found) if found else formats.Descriptor()

    def with_ending(self, ending: str) -> list[str]:
        return sorted(path for folded, path in self.folded.items() if folded.endswith(ending))


def parsed[P: formats.Part](kind: type[P], data: object, path: str) -> P:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise PlatformError(f"{path} is not in EDDI's format. {problem_of(error.errors()[0], data)}") from None
