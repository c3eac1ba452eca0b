"""The one way in for a file, whether it comes to `apply`, the admin or the API."""

import importlib
from dataclasses import dataclass, field
from typing import Any

from builder import crypto, pipeline
from builder.caller import Caller
from builder.errors import Invalid, PlatformError
from builder.importers import archives
from builder.importers.notes import Notes
from builder.models import Environment, Job
from builder.releasing import PLAIN, Terms
from builder.spec import files
from builder.spec.agent import WIZARD, slug_of
from builder.spec.base import check_size, snake_case

FORMATS = {"EDDI": "builder.importers.eddi", "Rowboat": "builder.importers.rowboat"}
"""The module for each other product's files. It has `recognises(source) -> bool` and `convert(source, notes)`, which
gives an agent file's data or raises `PlatformError`. A source is an `Archive`, or a JSON or YAML file's mapping."""


@dataclass(frozen=True)
class Reading:
    data: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    is_import: bool = False

    def apply(self, caller: Caller, environment: str = Environment.PRODUCTION, terms: Terms = PLAIN) -> Job:
        sealed = {name: crypto.seal(value) for name, value in self.secrets.items()}
        found = {"warnings": [*self.warnings], "sealed_secrets": sealed} if self.is_import else {}
        return pipeline.apply(caller, self.data, environment, terms, **found)


def read(caller: Caller, content: bytes, slug: str = "") -> Reading:
    """The agent in a file, under `slug` if that is given. It changes nothing. Raises `PlatformError`."""
    caller.require("builder")
    source = archives.unpack(content) if archives.is_archive(content) else files.read(content)
    for product, module in FORMATS.items():
        if (importer := importlib.import_module(module)).recognises(source):
            return imported(product, importer, source, Notes(caller.workspace_id), slug)
    if isinstance(source, archives.Archive):
        raise PlatformError("The archive is no EDDI export: it has no file that ends in .bot.json or .agent.json.")
    return Reading(with_slug(source, slug))


def imported(product: str, importer: Any, source: Any, notes: Notes, slug: str) -> Reading:
    check_size(source)
    try:
        data = importer.convert(source, notes)
    except Invalid as error:
        raise PlatformError(f"The {product} file cannot be imported. {notes.without_keys(error.message)}") from None
    check_size(data)
    if not slug and (data.get("slug") or slug_of(data["name"])) == WIZARD:
        slug = f"{WIZARD}-imported"
    notes.find_strays(data)
    warnings = list(dict.fromkeys(notes.without_keys(notes.warnings)))
    return Reading(with_slug(notes.without_keys(data), slug), warnings, notes.secrets, is_import=True)


def with_slug(data: dict[str, Any], slug: str) -> dict[str, Any]:
    if not slug:
        return data
    return {key: value for key, value in data.items() if snake_case(str(key)) != "slug"} | {"slug": slug}
