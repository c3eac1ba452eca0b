"""`[@agent:billing]` and the like in a prompt. A mention names something; it never grants it."""

import re
from collections.abc import Callable, Iterator

MENTION = re.compile(r"\[@(agent|tool|prompt|pipeline):([^\]\n]{1,200})\](?:\(#mention\))?")
TOOL_SPELLINGS = {"web_search": "websearch"}


def found_in(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the name of each."""
    return ((each[1], each[2].strip()) for each in MENTION.finditer(text))


def replaced(text: str, wording: Callable[[str, str], str | None]) -> str:
    """`wording` takes a kind and a name. Where it gives None, the mention stays as typed."""
    return MENTION.sub(lambda each: each[0] if (new := wording(each[1], each[2].strip())) is None else new, text)
