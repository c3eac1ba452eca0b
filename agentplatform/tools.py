"""What a plugin imports to add a tool. See docs/tools.md."""

from runtime.tools.context import ToolContext, current
from runtime.tools.failures import OutcomeUnknown, ToolException
from runtime.tools.plugin_requests import request
from runtime.tools.plugins import tool

__all__ = ["OutcomeUnknown", "ToolContext", "ToolException", "current", "request", "tool"]
