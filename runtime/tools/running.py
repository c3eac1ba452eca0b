"""Runs one call of a tool. Whatever goes wrong becomes a result that the model can act on."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from builder import limits
from builder.errors import Invalid, PlatformError
from builder.spec import tools
from builder.spec.base import check_size
from runtime.engine.records import ToolStatus
from runtime.tools.context import ToolContext, enter
from runtime.tools.failures import OutcomeUnknown, ToolException

log = logging.getLogger(__name__)
Arguments = dict[str, Any]
IN_DOUBT = " The outcome is unknown: it may or may not have happened. Do not call it again. Staff will check."


class Result(msgspec.Struct):
    text: str
    status: ToolStatus = "done"

    @classmethod
    def error(cls, cause: object) -> Result:
        return cls(cut(f"Error: {cause}"), "failed")

    @classmethod
    def unknown(cls, cause: object) -> Result:
        return cls(cut(f"Error: {cause}") + IN_DOUBT, "unknown")


def cause_in(text: str) -> str:
    """Of a result that did not succeed, without what is meant for the model."""
    return text.removeprefix("Error: ").removesuffix(IN_DOUBT)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """As the model sees them: without the bound ones."""
    spec: tools.Tool
    check: Callable[[Arguments], object]
    """Raises `ToolException` if the model's arguments are wrong."""
    function: Callable[[Arguments], Awaitable[Any]]
    """Takes the bound arguments too."""

    @cached_property
    def schema(self) -> dict[str, Any]:
        return schema_of(self.name, self.description, self.parameters)

    def prepare(self, arguments: Arguments | None, context: ToolContext) -> tuple[Arguments, Arguments]:
        """The model's arguments and the bound ones. Raises `PlatformError`."""
        if arguments is None:
            raise ToolException("The arguments were not a valid JSON object.")
        own = {name: value for name, value in arguments.items() if name not in self.spec.bind}
        self.check(own)
        return own, {name: context.bound(path) for name, path in self.spec.bind.items()}

    async def run(self, arguments: Arguments, context: ToolContext) -> Result:
        async def work() -> Result:
            value = await self.function(context.in_clear(arguments, self.spec.bind))
            return Result(cut(context.redacted(as_text(value))))

        return await attempt(self.name, work, context, self.spec.timeout_ms, reads=self.spec.reads)


async def attempt(
    name: str, work: Callable[[], Awaitable[Result]], context: ToolContext, timeout_ms: int, *, reads: bool
) -> Result:
    """Never raises. A side effect that fails without saying how has an unknown outcome."""
    enter(context)
    in_doubt = Result.error if reads else Result.unknown
    try:
        async with asyncio.timeout(seconds := timeout_ms / 1000):
            return await work()
    except TimeoutError:
        return in_doubt(f"The tool did not answer within {seconds:g} s.")
    except OutcomeUnknown as error:
        return in_doubt(context.redacted(str(error)))
    except PlatformError as error:
        return Result.error(context.redacted(str(error)))
    except Exception, SystemExit:  # A plugin's sys.exit() would stop the event loop, and so every chat.
        log.error("The tool %s crashed\n%s", name, context.redacted(traceback.format_exc()))
        return in_doubt("The tool failed unexpectedly.")


def schema_of(name: str, description: str, parameters: dict[str, Any]) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def parse_arguments(text: str) -> Arguments | None:
    try:
        check_size(arguments := msgspec.json.decode(text, type=Arguments))
    except msgspec.DecodeError, RecursionError, Invalid:
        return None
    return arguments


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=plain_data).decode()


def plain_data(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else str(value)


def cut(text: str) -> str:
    if len(text) <= (most := limits.TOOL_RESULT_CHARACTERS):
        return text
    return f"{text[:most]}\n[Cut: {len(text) - most:,} more characters.]"
