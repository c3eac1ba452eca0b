"""Reads answers as people type them. A reader raises `PlatformError` with the reason if it cannot."""

import re
from typing import Any, NamedTuple

from builder import limits
from builder.errors import Invalid, PlatformError
from builder.registry import PROVIDERS, TOOLS, built_in_tools
from builder.spec.base import Spec, suggestion
from builder.spec.role import ModelChoice
from builder.spec.team import ModelSettings

YES = re.compile(r"(y|yes|yeah|yep|true|sure|ok|okay|enable|on|create|confirm|go ahead)( please| it)?")
NO = re.compile(r"(n|no|nope|false|none|disable|off)(,? thanks)?")
DURATION = re.compile(r"(\d{1,9}(?:[.,]\d{1,3})?) ?(ms|millis\w*|s|secs?|seconds?|m|mins?|minutes?)?")
THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. _'])\d{3}(\1\d{3})*( ?ms| ?millis\w*)?")


class Answer(NamedTuple):
    value: Any
    shown: str
    """Its wording in the summary."""


def plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!")


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def checked(kind: type[Spec], subject: str, **fields: Any) -> None:
    """Hold the answer to the rule that the admin and the API apply."""
    try:
        kind.parse(fields)
    except Invalid as error:
        raise PlatformError(f"{subject} {error.problems[0].cause}.") from None


def provider(text: str) -> Answer:
    """The provider that a sentence names: "Create an OpenAI agent"."""
    said, scores = squeezed(text).replace("localhost", "").replace("locally", ""), {}
    for info in PROVIDERS.values():
        found = [word in said for word in info.name.split("-")]
        scores[info.name] = (sum(found), all(found)) if any(found) else (squeezed(info.label) in said, False)
    best = [name for name, score in scores.items() if score == max(scores.values()) and score[0]]
    if len(best) != 1:
        raise PlatformError(f"First I need one provider: {'; '.join(info.label for info in PROVIDERS.values())}.")
    return Answer(best[0], PROVIDERS[best[0]].label)


def literal(text: str) -> Answer:
    return Answer(text, text)


def temperature(text: str) -> Answer:
    if plain(text) in ("default", "none", "skip"):
        return Answer(None, "The model's default")
    if not re.fullmatch(r"\d*[.,]?\d+", typed := plain(text)) or (number := float(typed.replace(",", "."))) > 1:
        raise PlatformError("The temperature must be a number from 0 to 1, such as 0.7.")
    return Answer(number, f"{number:g}")


def timeout(text: str) -> Answer:
    typed = plain(text)
    if THOUSANDS.fullmatch(typed):
        typed = re.sub(r"\D", "", typed)
    if not (found := DURATION.fullmatch(typed)):
        raise PlatformError("The timeout must be a number of milliseconds, such as 15000, or have a unit, as in 15s.")
    number, unit = float(found[1].replace(",", ".")), found[2] or ""
    if not unit and 0 < number < 1000:
        raise PlatformError(f"{number:g} milliseconds is too short for a model. For seconds, type {number:g}s.")
    factor = 1000 if unit.startswith("s") else 60_000 if unit == "m" or unit.startswith("min") else 1
    milliseconds = round(number * factor)
    checked(ModelChoice, "In milliseconds, the timeout", timeout_ms=milliseconds)
    return Answer(milliseconds, f"{milliseconds / 1000:g} seconds")


def yes_or_no(text: str) -> Answer:
    if not (YES.fullmatch(typed := plain(text)) or NO.fullmatch(typed)):
        raise PlatformError("Please answer yes or no.")
    return Answer(True, "Yes") if YES.fullmatch(typed) else Answer(False, "No")


def tools(text: str) -> Answer:
    """A JSON list or a line of names. An empty list means all."""
    known = {squeezed(spelling): info.name for info in TOOLS.values() for spelling in (info.label, info.name)}
    names: list[str] = []
    for part in re.split(r"[,;&+\n]", text):
        words = [part] if squeezed(part) in known else re.split(r"\band\b", part, flags=re.IGNORECASE)
        names += [name for each in words for name in ([each] if squeezed(each) in known else each.split())]
    names = [name for name in map(squeezed, names) if name]
    if names in (["all"], ["all", "tools"]) or re.fullmatch(r"\[\s*\]", text):
        names = [squeezed(name) for name in built_in_tools()]
    if not names:
        raise PlatformError(f"Name at least one tool: {', '.join(TOOLS)}.")
    for name in names:
        if name not in known:
            raise PlatformError(f'There is no tool "{name[:50]}". {suggestion(name, TOOLS)}')
    chosen = list(dict.fromkeys(known[name] for name in names))
    return Answer(chosen, ", ".join(TOOLS[name].label for name in chosen))


def history(text: str) -> Answer:
    typed = plain(text).replace("\N{MINUS SIGN}", "-")
    typed = {"unlimited": "-1", "all": "-1", "none": "0"}.get(typed, typed)
    if not (found := re.fullmatch(r"(-1|\d{1,9})( turns?)?", typed)):
        most = f"{limits.HISTORY_EXCHANGES:,}"
        raise PlatformError(f"The history limit must be a whole number from 0 to {most}, or -1 for unlimited.")
    checked(ModelSettings, "The history limit", history=(number := int(found[1])))
    return Answer(number, {-1: "Unlimited", 0: "None", 1: "1 turn"}.get(number, f"{number} turns"))
