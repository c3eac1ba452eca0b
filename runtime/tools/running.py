"""Runs the tools that a model asks for. A tool is a LangChain tool; whatever goes wrong goes back to the model."""

import logging
import pkgutil
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from langchain_core.tools import StructuredTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from builder import limits
from builder.errors import PlatformError
from builder.registry import TOOLS
from runtime.tools.context import CURRENT, ToolContext

log = logging.getLogger(__name__)


class Result(msgspec.Struct):
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Tool:
    source: StructuredTool
    schema: dict[str, Any]

    async def run(self, arguments: dict[str, Any]) -> str:
        """Calls its function directly: `ainvoke` sets up callbacks that cost more than most tools do."""
        model = self.source.args_schema
        assert isinstance(model, type) and issubclass(model, BaseModel) and self.source.coroutine
        if unknown := arguments.keys() - model.model_fields.keys():
            raise ToolException(f"There is no argument {min(unknown)}. The arguments: {', '.join(model.model_fields)}.")
        try:
            checked = model.model_validate(arguments)
        except ValidationError as error:
            causes = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolException(f"Wrong arguments. {causes}.") from None
        return str(await self.source.coroutine(**dict(checked)))


@cache
def registered(name: str) -> Tool:
    source = pkgutil.resolve_name(TOOLS[name].path)
    return Tool(source, convert_to_openai_tool(source))


def parse_arguments(text: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None


async def run(whitelist: dict[str, Tool], name: str, arguments: dict[str, Any] | None, context: ToolContext) -> Result:
    """This is where the whitelist holds: a model can ask for any name, whatever it was offered."""
    CURRENT.set(context)
    try:
        if name not in whitelist:
            raise ToolException(f'The tool "{name}" is not available. You have: {", ".join(whitelist) or "no tools"}.')
        if arguments is None:
            raise ToolException("The arguments were not a valid JSON object.")
        return Result(cut(await whitelist[name].run(arguments)))
    except (ToolException, PlatformError) as error:
        return Result(cut(f"Error: {error}"), failed=True)
    except Exception:
        log.exception("The tool %s crashed", name)
        return Result("Error: the tool failed unexpectedly.", failed=True)


def cut(text: str) -> str:
    if len(text) <= (most := limits.TOOL_RESULT_CHARACTERS):
        return text
    return f"{text[:most]}\n[Cut: {len(text) - most:,} more characters.]"
