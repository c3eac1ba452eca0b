"""The one template language: Liquid, which reaches no code or objects, with bounds on size and time."""

import functools
import re
import time
from collections.abc import Callable, Mapping, Sized
from contextvars import ContextVar
from typing import Annotated, Any

import liquid
import msgspec
from liquid.exceptions import LiquidError, ResourceLimitError
from pydantic import AfterValidator

from builder import limits
from builder.errors import PlatformError
from builder.spec.base import LongText, suggestion

deadline: ContextVar[float] = ContextVar("deadline")


def size(value: Any) -> int:
    if isinstance(value, list):
        return sum(size(item) + 1 for item in value)
    return len(value) if isinstance(value, Sized) else value.bit_length() if isinstance(value, int) else 1


def bounded(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
    """Liquid limits loops and output, but not what a chain of filters builds on the way."""

    @functools.wraps(apply)
    def guarded(value: Any, *arguments: Any, **options: Any) -> Any:
        repeats = 1
        if arguments and name == "replace":
            repeats = str(value).count(str(arguments[0]))
        elif name == "join" and isinstance(value, Sized):
            repeats = len(value)
        if size(value) + repeats * size(list(arguments)) > 2 * limits.TEMPLATE_CHARACTERS:
            raise ResourceLimitError(f'the filter "{name}" would build too large a value', token=None)
        if time.thread_time() > deadline.get():
            raise ResourceLimitError("it takes too long", token=None)
        return apply(value, *arguments, **options)

    return guarded


def as_json(value: Any) -> str:
    return msgspec.json.encode(None if liquid.is_undefined(value) else value, enc_hook=dict).decode()


def escape_markdown(value: Any) -> str:
    """One line that a Markdown renderer shows as it was typed."""
    return re.sub(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split()))


class Sandbox(liquid.Environment):
    loop_iteration_limit = limits.TEMPLATE_LOOPS
    local_namespace_limit = 4 * limits.TEMPLATE_CHARACTERS
    output_stream_limit = 4 * limits.TEMPLATE_CHARACTERS
    logical_not_operator = True
    logical_parentheses = True
    suppress_blank_control_flow_blocks = False

    def __init__(self) -> None:
        super().__init__()
        del self.tags["include"], self.tags["render"]
        filters = {**self.filters, "json": as_json, "escape_markdown": escape_markdown}
        self.filters = {name: bounded(name, apply) for name, apply in filters.items()}


SANDBOX = Sandbox()


@functools.lru_cache(maxsize=4096)
def compile_template(source: str) -> liquid.BoundTemplate:
    """Raises `ValueError` with the reason."""
    try:
        template = SANDBOX.from_string(source)
        used = template.filter_names()
    except LiquidError as error:
        raise ValueError(f"is not a valid template: {error.message}") from None
    for name in used:
        if name not in SANDBOX.filters:
            raise ValueError(f'uses the unknown filter "{name}". {suggestion(name, SANDBOX.filters)}')
    return template


def is_template(source: str) -> bool:
    return "{{" in source or "{%" in source


def render(source: str, values: Mapping[str, Any]) -> str:
    """Values are written as text; they are never evaluated themselves."""
    if not is_template(source):
        return source
    deadline.set(time.thread_time() + limits.TEMPLATE_SECONDS)
    try:
        return compile_template(source).render(values)
    except (LiquidError, ArithmeticError, ValueError) as error:
        cause = error.message if isinstance(error, LiquidError) else error
        raise PlatformError(f'The template "{source[:60]}" failed: {cause}', code="template_failed") from error


def checked(source: str) -> str:
    if is_template(source):
        compile_template(source)
    return source


Template = Annotated[LongText, AfterValidator(checked)]
