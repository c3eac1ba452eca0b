"""The decorator with which a plugin makes a function a tool."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, overload

from builder.registry import TOOLS, ToolInfo
from builder.spec.parameters import checked
from builder.spec.tools import VALID_NAME

TYPES = {"float": "number", "int": "integer", "bool": "boolean", "list": "array", "dict": "object"}
TYPES |= {name: name for name in TYPES.values()}


class Function(NamedTuple):
    function: Callable[..., Any]
    description: str
    parameters: dict[str, Any] | None
    """Set if it takes its arguments as one dict. Otherwise its signature describes them."""


FUNCTIONS: dict[str, Function] = {}


@overload
def tool[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def tool[F: Callable[..., Any]](
    *,
    name: str = "",
    description: str = "",
    arguments: Sequence[Mapping[str, Any]] | None = None,
    read_only: bool = False,
    idempotent: bool = False,
) -> Callable[[F], F]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str = "",
    description: str = "",
    arguments: Sequence[Mapping[str, Any]] | None = None,
    read_only: bool = False,
    idempotent: bool = False,
) -> Any:
    """Let agents list this function among their tools. It stays an ordinary function.

    Unless it is `read_only` it counts as a side effect, and so needs approval. With `arguments`, each a dict of
    `name`, `type`, `description` and perhaps `required`, the function gets them all as one dict.
    """

    def register[F: Callable[..., Any]](function: F) -> F:
        called = name or function.__name__
        text = description or (inspect.getdoc(function) or "").partition("\nArgs:")[0].strip()
        if not VALID_NAME.fullmatch(called):
            raise ValueError(f'A tool cannot be called "{called}". Use at most 64 letters, digits, - and _.')
        if not text:
            raise ValueError(f'The tool "{called}" needs a docstring or a description, which the model reads.')
        other = FUNCTIONS[called].function if called in FUNCTIONS else None
        if other and is_example(function) and not is_example(other):
            return function
        if called in TOOLS and not (other and (is_example(other) or home_of(other) == home_of(function))):
            raise ValueError(f'There is already a tool "{called}".')
        FUNCTIONS[called] = Function(function, text, schema_of(function, arguments))
        TOOLS[called] = ToolInfo(called, called, text.splitlines()[0], "", read_only, idempotent)
        return function

    return register(function) if function else register


def is_example(function: Callable[..., Any]) -> bool:
    """A shipped example gives its name up to a plugin, whichever is loaded first."""
    return function.__module__.startswith("agentplatform.examples.")


def home_of(function: Callable[..., Any]) -> tuple[str, str]:
    return function.__module__, function.__qualname__


def schema_of(function: Callable[..., Any], arguments: Sequence[Mapping[str, Any]] | None) -> dict[str, Any] | None:
    if arguments is None:
        return {"type": "object"} if list(inspect.signature(function).parameters) == ["args"] else None
    properties = {}
    for each in arguments:
        kind, about = str(each.get("type", "string")), each.get("description", "")
        is_known = kind.lower() in TYPES or kind.lower() in ("str", "string")
        properties[each["name"]] = {
            "type": TYPES.get(kind.lower(), "string"),
            "description": about if is_known else f"{about} ({kind})".strip(),
        }
    return checked(
        {"properties": properties, "required": [each["name"] for each in arguments if each.get("required", True)]}
    )
