"""The one template language: Liquid. It is loaded with the first text that is a template."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from builder.spec.base import LongText
lazy from builder.spec import sandbox


def is_template(source: str) -> bool:
    return "{{" in source or "{%" in source


def render(source: str, values: Mapping[str, Any]) -> str:
    """Values are written as text; they are never evaluated themselves."""
    return sandbox.render(source, values) if is_template(source) else source


def holds(source: str, values: Mapping[str, Any]) -> bool:
    """Whether a test passes: there is none, or it gives some text other than `false`."""
    return not source or render(source, values).strip() not in ("", "false")


def checked(source: str) -> str:
    if is_template(source):
        sandbox.compile_template(source)
    return source


Template = Annotated[LongText, AfterValidator(checked)]
OnlyIf = Annotated[
    Template, Field(title="Only if", description="A template that gives any text but false. Empty: always.")
]
