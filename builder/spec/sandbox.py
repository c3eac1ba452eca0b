"""Liquid, which reaches no code or objects, with bounds on size and time."""

import functools
import re
import time
from collections.abc import Callable, Mapping, Sized
from contextvars import ContextVar
from typing import Any

import liquid
from liquid.exceptions import DetailedLiquidError, LiquidError, ResourceLimitError

from builder import limits
from builder.errors import PlatformError
from builder.spec.base import suggestion
from builder.spec.filters import FILTERS, json_of

deadline: ContextVar[float] = ContextVar("deadline")


def size(value: Any) -> int:
    if isinstance(value, list):
        return sum(size(item) + 1 for item in value)
    return len(value) if isinstance(value, Sized) else value.bit_length() if isinstance(value, int) else 1


def bounded(name: str, apply: Callable[..., Any]) -> liquid.Filter:
    """Liquid limits loops and output, but not what a chain of filters builds on the way."""

    def guarded(context: liquid.FilterContext, value: Any, *arguments: Any, **options: Any) -> Any:
        repeats = 1
        if arguments and name == "replace":
            repeats = str(value).count(str(arguments[0]))
        elif name == "join" and isinstance(value, Sized):
            repeats = len(value)
        elif arguments and name == "date":  # A format may pad to any width.
            repeats = max(map(int, re.findall(r"%[-_^#:]*(\d{1,12})", str(arguments[0]))), default=1)
        if size(value) + repeats * size(list(arguments)) > 2 * limits.TEMPLATE_CHARACTERS:
            raise ResourceLimitError(f'the filter "{name}" would build too large a value')
        if time.thread_time() > deadline.get():
            raise ResourceLimitError(f"it takes more than {limits.TEMPLATE_SECONDS} s")
        return apply(context, value, *arguments, **options)

    return guarded


class Sandbox(liquid.Environment):
    """With the standard syntax. The extended one has arithmetic, which `bounded` would not see."""

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        self.tags = {name: tag for name, tag in self.standard_tags.items() if name not in ("include", "render")}
        filters: dict[str, liquid.Filter] = {**self.standard_filters, **FILTERS}
        self.filters = {name: bounded(name, apply) for name, apply in filters.items()}

    def to_str(self, obj: object, context: liquid.RenderContext, span: Any) -> str:
        """A list or an object is written as JSON. Liquid would write an object as Ruby does."""
        return json_of(obj) if isinstance(obj, list | tuple | dict) else super().to_str(obj, context, span)

    def serialize(self, obj: object, context: liquid.RenderContext, span: Any) -> str:
        """Liquid would glue a list's items together, so that 1 and 2 become 12."""
        return json_of(obj) if isinstance(obj, list | tuple) else super().serialize(obj, context, span)


SANDBOX = Sandbox(
    resource_limits=liquid.ResourceLimits(
        max_loop_iterations=limits.TEMPLATE_LOOPS,
        max_assign_score=4 * limits.TEMPLATE_CHARACTERS,
        max_render_size=limits.TEMPLATE_CHARACTERS,
    )
)
PAST_LIMITS = {
    "loop iteration limit reached": f"it makes more than {limits.TEMPLATE_LOOPS:,} loop passes",
    "memory limits exceeded": f"it builds more than {limits.TEMPLATE_CHARACTERS:,} characters",
}


def cause_of(error: Exception) -> object:
    cause = error.message if isinstance(error, DetailedLiquidError) else error
    return PAST_LIMITS.get(str(cause), cause)


@functools.lru_cache(maxsize=4096)
def compile_template(source: str) -> liquid.Template:
    """Raises `ValueError` with the reason."""
    try:
        template = SANDBOX.parse(source)
        used = template.filter_names()
    except LiquidError as error:
        raise ValueError(f"is not a valid template: {cause_of(error)}") from None
    for opening, closing in (("{{", "}"), ("{%", "%}")):  # Liquid would show an unclosed tag as text.
        if (at := source.rfind(opening)) > source.rfind(closing):
            raise ValueError(f'is not a valid template: "{source[at:][:30]}" is never closed')
    for name in used:
        if name not in SANDBOX.filters:
            raise ValueError(f'uses the unknown filter "{name}". {suggestion(name, SANDBOX.filters)}')
    return template


def render(source: str, values: Mapping[str, Any]) -> str:
    deadline.set(time.thread_time() + limits.TEMPLATE_SECONDS)
    try:
        return compile_template(source).render(values)
    except (LiquidError, ArithmeticError, ValueError) as error:
        raise PlatformError(
            f'The template "{source[:60]}" failed: {cause_of(error)}', code="template_failed"
        ) from error
