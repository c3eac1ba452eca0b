"""What the conversion of every step shares."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

from anyascii import anyascii

from builder import limits
from builder.errors import Invalid, TooLarge
from builder.importers.eddi.templates.formulas import Untranslatable
from builder.importers.eddi.templates.roots import Roots
from builder.importers.eddi.templates.translator import Translator
from builder.importers.eddi.workflows import Step
from builder.importers.notes import Notes
from builder.spec.base import Spec

Data = dict[str, Any]
PLACES_NAMED = 3


@dataclass
class Scene:
    notes: Notes
    name: str
    steps: list[Step]
    """Of all workflows, in the order in which they run."""
    is_v6: bool
    roots: Roots = field(default_factory=Roots)
    secret_asks: dict[str, str] = field(default_factory=dict)
    """For each action that asks for a password, the property that keeps it."""
    impaired_rules: set[str] = field(default_factory=set)
    property_names: set[str] = field(default_factory=set)
    """A request is read as a property, so it needs a name that none has."""
    began: float = field(default_factory=time.thread_time)
    place: str = ""
    remarks: dict[str, dict[str, None]] = field(default_factory=dict)
    """Each with its places, so that what repeats is said once."""

    @contextmanager
    def at(self, kind: str, name: str) -> Iterator[None]:
        """Name the part that is being converted. If it cannot be, it is left out with a warning."""
        self.check_time()
        outer, self.place = self.place, f'{kind} "{name[:80]}"' if name else kind
        try:
            yield
        except Untranslatable as cause:
            self.warn(f"Left out, as it has {cause}")
        finally:
            self.place = outer

    def check_time(self) -> None:
        if time.thread_time() > self.began + limits.IMPORT_SECONDS:
            raise TooLarge(f"The export takes more than {limits.IMPORT_SECONDS} s to convert.")

    def warn(self, remark: str) -> None:
        self.remarks.setdefault(remark, {})[self.place] = None

    def warnings(self) -> Iterator[str]:
        for remark, places in self.remarks.items():
            named = [place for place in places if place]
            more = f" and {len(named) - PLACES_NAMED} more" if len(named) > PLACES_NAMED else ""
            yield f"{remark}: {', '.join(named[:PLACES_NAMED])}{more}." if named else f"{remark}."

    def translator(self, /, **variables: str) -> Translator:
        """For text, which is of use even with a gap."""
        return Translator(self.roots, self.is_v6, self.note_gap, variables)

    def note_gap(self, cause: str) -> None:
        self.warn(f"A template has {cause}, which could not be translated")

    def strict(self, reveals: list[str] | None = None, /, **variables: str) -> Translator:
        """For a request, which must not be sent with a gap. It raises `Untranslatable`."""
        return Translator(self.roots, self.is_v6, refuse, variables, reveals)


def refuse(cause: str) -> None:
    raise Untranslatable(cause)


def valid(kind: type[Spec], data: Data) -> Data:
    """Raises `Untranslatable`, so that one odd entry does not keep a whole agent out."""
    try:
        kind.parse(data)
    except Invalid as error:
        raise Untranslatable(f"a fault ({str(error.problems[0])[:200]})") from None
    return data


def names(given: list[str]) -> list[str]:
    return [name.strip()[:200] for name in given if name.strip()]


def identifier(text: str, fallback: str) -> str:
    """A name for a request or a tool."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", anyascii(text)).strip("_")[:50] or fallback
    return f"{fallback}_{name}" if name[0].isdigit() else name


def unique(name: str, taken: set[str]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    taken.add(free := next(each for each in chain([name], numbered) if each not in taken))
    return free
