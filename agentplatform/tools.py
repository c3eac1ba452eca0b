"""What a plugin imports to add a tool. See docs/own-tools.md."""

from langchain_core.tools import ToolException

from runtime.tools.context import ToolContext, current
from runtime.tools.plugins import tool
from runtime.tools.running import OutcomeUnknown

__all__ = ["OutcomeUnknown", "ToolContext", "ToolException", "current", "tool"]
