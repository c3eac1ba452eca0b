"""Long results come in parts."""

from builder import limits
from builder.errors import PlatformError


def part(text: str, offset: int) -> str:
    """The part that starts at `offset`, and how to get the next."""
    if offset < 0 or offset >= max(len(text), 1):
        raise PlatformError(f"`offset` is outside the result, which has {len(text)} characters.")
    end = offset + limits.TOOL_PART_CHARACTERS
    if end >= len(text):
        return text[offset:]
    return f"{text[offset:end]}\n[Cut at {end} of {len(text)} characters. To read on, call again with offset={end}.]"
