"""What a tool raises to tell the model why it failed. Every command loads plugins, so this imports no LangChain."""

from builder.errors import PlatformError


class ToolException(PlatformError):
    """The call had no effect. LangChain's exception of this name means the same."""


class OutcomeUnknown(PlatformError):
    """The request may or may not have taken effect."""
