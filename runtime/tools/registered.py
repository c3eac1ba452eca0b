"""Tools that are Python functions: the built-in ones, and those of plugins."""

import asyncio
import contextvars
import inspect
import pkgutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

from langchain_core.tools import StructuredTool
from langchain_core.tools import ToolException as LangChainRefusal
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from builder.registry import TOOLS
from builder.spec import parameters, tools
from runtime.tools.failures import ToolException
from runtime.tools.loops import on_plugin_loop
from runtime.tools.plugins import FUNCTIONS
from runtime.tools.running import Arguments, Tool, as_text
lazy from runtime.tools.arguments import described

THREADS = ThreadPoolExecutor(64, "tool")


def build(spec: tools.Tool) -> Tool:
    plugin = FUNCTIONS.get(spec.name)
    if not plugin or plugin.parameters is None:
        return typed(spec)

    return described(spec.name, plugin.description, plugin.parameters, spec, partial(call, plugin.function))


@cache
def source_of(name: str) -> tuple[StructuredTool, dict[str, Any]]:
    if plugin := FUNCTIONS.get(name):
        source = StructuredTool.from_function(
            plugin.function,
            name=name,
            description=plugin.description,
            parse_docstring=True,
            error_on_invalid_docstring=False,
        )
    else:
        source = pkgutil.resolve_name(TOOLS[name].path)
    return source, convert_to_openai_tool(source)["function"]


def typed(spec: tools.Tool) -> Tool:
    """Calls its function directly: LangChain's `ainvoke` sets up callbacks that cost more than most tools do."""
    source, schema = source_of(spec.name)
    model, function = source.args_schema, source.coroutine or source.func
    assert isinstance(model, type) and issubclass(model, BaseModel) and function
    known = [name for name in model.model_fields if name not in spec.bind]

    def converted(arguments: Arguments) -> Arguments:
        if unknown := arguments.keys() - model.model_fields.keys():
            raise ToolException(f"There is no argument {min(unknown)}. The arguments: {', '.join(known)}.")
        try:
            return dict(model.model_validate(arguments))
        except ValidationError as error:
            faults = [each for each in error.errors() if each["loc"][:1] not in still_unbound(arguments)]
        if faults:
            causes = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in faults)
            raise ToolException(f"Wrong arguments. {causes}.")
        return arguments

    def still_unbound(arguments: Arguments) -> list[tuple[str]]:
        return [(name,) for name in spec.bind if name not in arguments]

    shown = parameters.without(schema["parameters"], list(spec.bind))
    return Tool(
        spec.name, schema["description"], shown, spec, converted, lambda given: call(function, **converted(given))
    )


async def call(function: Callable[..., Any], /, *positional: Any, **named: Any) -> Any:
    """A plain function runs on a thread. A result such as `{"error": "No such order"}` is a failure."""
    bound = partial(function, *positional, **named)
    try:
        if inspect.iscoroutinefunction(function):
            is_built_in = function.__module__.startswith("runtime.")
            value = await (bound() if is_built_in else on_plugin_loop(bound()))
        else:
            value = await asyncio.get_running_loop().run_in_executor(THREADS, contextvars.copy_context().run, bound)
    except LangChainRefusal as error:
        raise ToolException(str(error)) from error
    if isinstance(value, dict) and value.get("error"):
        raise ToolException(as_text(value))
    return value
