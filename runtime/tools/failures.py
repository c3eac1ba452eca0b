"""What a tool raises to tell the model why it failed. Every command loads plugins, so this imports no LangChain."""

from builder.errors import PlatformError


class ToolException(PlatformError):
    """The call had no effect. A plugin's tool may raise LangChain's exception of this name instead."""


class OutcomeUnknown(PlatformError):
    """The request may or may not have taken effect."""
