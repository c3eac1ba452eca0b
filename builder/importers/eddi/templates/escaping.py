"""EDDI pastes values into a body as they are. Here each is escaped for its place, so that it cannot add a field."""

import re

from builder.importers.eddi.templates.values import Code
from builder.importers.eddi.templates.writing import Escape


class InJson:
    def __init__(self) -> None:
        self.in_string = False

    def __call__(self, code: Code, before: str) -> Code:
        self.in_string ^= re.sub(r"\\.", "", before).count('"') % 2 == 1
        if self.in_string:
            return code.then("escape_json")
        # Text such as 10 or ["a"] is meant as what it spells. Any other becomes a string.
        return code if code.text.endswith("| json") else code.then("parse_json | json")


def in_expressions(code: Code, before: str) -> Code:
    return code.then("escape_expression")


def for_body(content_type: str) -> Escape | None:
    if "json" in content_type:
        return InJson()
    if "x-www-form-urlencoded" in content_type:
        return lambda code, before: code.then("url_encode")
    if "xml" in content_type or "html" in content_type:
        return lambda code, before: code.then("escape")
    return None
