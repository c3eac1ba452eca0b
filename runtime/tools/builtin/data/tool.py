from typing import Literal

from langchain_core.tools import tool

from builder import limits
from runtime.tools.builtin.data import formats
from runtime.tools.builtin.isolation import isolated
from runtime.tools.failures import ToolException


@tool
async def dataformatter(
    operation: Literal[
        "format_json", "minify_json", "extract_json", "json_to_xml", "xml_to_json", "validate_xml", "csv_to_json"
    ],
    data: str,
    path: str = "",
    delimiter: str = "",
    offset: int = 0,
) -> str:
    """Check and convert JSON, XML or CSV text. path: for extract_json, like items[0].name or items[*].name."""
    if len(data) + len(path) > limits.TOOL_INPUT_CHARACTERS:
        raise ToolException(f"`data` is longer than {limits.TOOL_INPUT_CHARACTERS:,} characters. Send it in parts.")
    return await isolated(formats.run, operation, data, path, delimiter, offset)
