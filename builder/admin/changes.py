"""The changes between two specs, as a page shows them."""

import re
from difflib import SequenceMatcher
from typing import Any

import yaml
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from builder import changes
from builder.admin.forms.schemas import place_of, schema_of
from builder.spec.agent import AgentSpec
from builder.spec.files import Dumper

COMPARED_WORDS = 3_000
"""Longer texts are compared line by line, since the time grows with the square."""


def shown(old: AgentSpec, new: AgentSpec) -> list[tuple[str, SafeString]]:
    """Each setting's name, and its value with what went and what came marked."""
    before, after = changes.alike(old, new)
    schema, data = schema_of(type(after)), after.model_dump(mode="json")
    return [
        (place_of(each.path, schema, data, schema), marked(as_text(each.before), as_text(each.after)))
        for each in changes.between(before, after)
    ]


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return "On" if value else "Off"
    return yaml.dump(value, Dumper=Dumper, sort_keys=False, allow_unicode=True).removesuffix("...\n").strip()


def marked(before: str, after: str) -> SafeString:
    pattern = r"\S+\s*|\s+" if len((before + after).split()) <= COMPARED_WORDS else r".+\n*|\n+"
    old, new = re.findall(pattern, before), re.findall(pattern, after)
    matcher, pieces = SequenceMatcher(None, [each.strip() for each in old], [each.strip() for each in new]), []
    for kind, old_start, old_end, start, end in matcher.get_opcodes():
        gone, come = "".join(old[old_start:old_end]), "".join(new[start:end])
        pieces += [("span", come)] if kind == "equal" else [("del", gone), ("ins", come)]
    return format_html_join("", "<{0}>{1}</{0}>", (piece for piece in pieces if piece[1]))
