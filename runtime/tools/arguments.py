"""Holds a call's arguments to a JSON Schema."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from regex import compile as compile_regex

from builder import limits
from builder.spec import parameters, tools
from builder.spec.patterns import compile_pattern, in_time
from runtime.tools.failures import ToolException
from runtime.tools.running import Arguments, Tool

deadline: ContextVar[float] = ContextVar("deadline")


def timed_pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    """The library's own `pattern` has no time limit."""
    compile_pattern(pattern)  # For its limits on size. It ignores letter case, which a schema does not.
    if isinstance(value, str) and not in_time(compile_regex(pattern).search, value, deadline.get()):
        yield ValidationError(f"does not match {pattern}")


def timed_reference(keyword: str, *arguments: Any) -> Any:
    """A few references to references can make a small schema take for ever."""
    if time.thread_time() > deadline.get():
        raise ToolException("The arguments take too long to check.")
    return Draft202012Validator.VALIDATORS[keyword](*arguments)


TIMED = {"pattern": timed_pattern} | {name: partial(timed_reference, name) for name in ("$ref", "$dynamicRef")}
Validator = validators.extend(Draft202012Validator, TIMED)  # type: ignore[no-untyped-call]


def described(
    name: str,
    description: str,
    schema: dict[str, Any],
    spec: tools.Tool,
    function: Callable[[Arguments], Awaitable[Any]],
) -> Tool:
    """A tool whose arguments a JSON Schema describes. A name that it does not list is refused."""
    schema = parameters.without(schema, list(spec.bind))
    schema.pop("$schema", None)  # It would bring back the library's own validator.
    validator, known = Validator(schema, registry=Registry()), parameters.arguments_of(schema)

    def check(arguments: Arguments) -> None:
        if known is not None and (unknown := arguments.keys() - known):
            raise ToolException(f"There is no argument {min(unknown)}. The arguments: {', '.join(known) or 'none'}.")
        deadline.set(time.thread_time() + limits.PATTERN_SECONDS)
        try:
            errors = list(islice(validator.iter_errors(arguments), 5))
        except Unresolvable, RecursionError, ValueError:
            raise ToolException("The tool's own description of its arguments is faulty.") from None
        if errors:
            causes = (f"{'.'.join(map(str, each.path))}: {each.message[:300]}".lstrip(": ") for each in errors)
            raise ToolException(f"Wrong arguments. {'; '.join(causes)}.")

    return Tool(name, description, schema, spec, check, function)
