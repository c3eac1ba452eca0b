"""Understanding what the user wrote: a yes or a no by its words, and fields with a model."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from runtime.flows.fields import InputField

AskModel = Callable[[str, str], Awaitable[str]]
"""Takes instructions and a text, and gives a model's answer."""

YES = "yes|y|yeah|yep|yup|sure|ok|okay|confirm|confirmed|approve|approved|correct|proceed|go ahead|do it|sounds good"
GIVING_UP = "cancel|cancel it|cancel that|never mind|nevermind"
NO = f"no|n|nope|nah|stop|abort|reject|don't|do not|don't do it|{GIVING_UP}"
POLITE = "please|thanks|thank you"
LONGEST_DECISION = 100

INSTRUCTIONS = """\
You fill in a form from the user's message. Its fields, with the values they have so far:
{fields}
{asked}
Answer with one JSON object and nothing else. Its keys are the names of the fields for which the message gives a \
value, or corrects one; leave all others out. Each value is a string: only the value, in the user's words, with \
numbers as digits. Never guess. If the message gives no value, answer {{}}."""


def says_only(phrases: str, text: str) -> bool:
    """Whether the whole text is made of these phrases. "Yes, but make it six" and "ok?" are no yes."""
    if len(text) > LONGEST_DECISION:
        return False
    words = re.sub(r"[\s.,!]+", " ", text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).strip()
    return bool(re.fullmatch(rf"(?:(?:{POLITE}) )*(?:{phrases}) (?:(?:{phrases}|{POLITE}) )*", f"{words} "))


def instructions_for(fields: Mapping[str, InputField], collected: Mapping[str, Any], asked: str) -> str:
    described = [
        {"name": name, "question": field.prompt, "description": field.description, "value": collected.get(name)}
        for name, field in fields.items()
    ]
    return INSTRUCTIONS.format(
        fields="\n".join(json.dumps(each, ensure_ascii=False, default=str) for each in described),
        asked=f'The user was just asked for "{asked}".\n' if asked else "",
    )


def values_in(answer: str) -> dict[str, Any] | None:
    """The JSON object in a model's answer, whatever stands around it. None if there is none."""
    try:
        found, _ = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode(answer, answer.index("{"))
    except ValueError, RecursionError:
        return None
    return dict(found)


def as_typed(value: Any) -> str:
    """A value as the user would have typed it, which is what validators expect. Empty if it is none."""
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(as_typed(each) for each in value if not isinstance(each, list | dict))
        case None | dict():
            return ""
    return re.sub("[\0\ud800-\udfff]", "", str(value)).strip()
