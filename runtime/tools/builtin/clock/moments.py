"""Read and write dates and times."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil.tz import datetime_ambiguous, datetime_exists

from runtime.tools.builtin.clock import zones
from runtime.tools.failures import ToolException

CLOCK = re.compile(
    r"(?:^|,? at |,? |(?<=\d)t)(?=\d\d?(?::| ?[ap]m\b))(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?)?"
    r" ?(?:([ap]m)\b)? ?(.*)"
)
DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})")
DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")
WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)(?:day|s|sday|nesday|rs?|rsday|urday)?\.?,? (?:the )?")
NEAR_DAYS = {"": 0, "today": 0, "tomorrow": 1, "yesterday": -1}

STRFTIME = re.compile(r"(?:[^%]|%-?[aAbBcCdDeFGgHIjklmMpPrRSTuUVwWxXyYzZf%])*")
JAVA_TOKEN = re.compile(r"'([^']*)'|([A-Za-z])\2*")
JAVA = {
    **{"yyyy": "%Y", "YYYY": "%Y", "uuuu": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%-m"},
    **{"dd": "%d", "DD": "%d", "d": "%-d", "EEEE": "%A", "EEE": "%a", "E": "%a", "a": "%p", "z": "%Z", "Z": "%z"},
    **{"HH": "%H", "H": "%-H", "hh": "%I", "h": "%-I", "mm": "%M", "ss": "%S", "T": "T"},
}


def read(written: str, zone: tzinfo | None) -> datetime:
    """The moment in `zone`. Without one it stays in the zone that the text names, or else in UTC."""
    text = " ".join(written.lower().split())
    if text in {"", "now"}:
        return datetime.now(zone or UTC).replace(microsecond=0)
    if re.fullmatch(r"\d{10}", text):
        return datetime.fromtimestamp(int(text), zone or UTC)
    clock = CLOCK.search(text)
    own_zone = zones.find(clock[5]) if clock and clock[5] else zone or UTC
    try:
        day = read_date(text[: clock.start()] if clock else text, own_zone)
        moment = datetime.combine(day, read_clock(clock) if clock else time(), own_zone)
    except ValueError:
        raise ToolException(f"{written!r} is not a valid date or time. Write it like 2024-03-31T14:30.") from None
    # A bare date means the start of that day, even where the clocks change at midnight.
    if clock and (problem := oddity(moment)):
        raise ToolException(f"{problem} Add the offset you mean: {' or '.join(readings(moment))}.")
    return moment.astimezone(UTC).astimezone(zone or own_zone)


def read_clock(clock: re.Match[str]) -> time:
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    if clock[4]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + 12 * (clock[4] == "pm")
    return time(hour, minute, second)


def read_date(text: str, zone: tzinfo) -> date:
    if text in NEAR_DAYS:
        return datetime.now(zone).date() + timedelta(NEAR_DAYS[text])
    if weekday := WEEKDAY.match(text):
        named = read_date(text[weekday.end() :], zone)
        if f"{named:%a}".lower() != weekday[1]:
            raise ToolException(f"{named} is a {named:%A}. Correct the date or leave the weekday out.")
        return named
    if numbers := DAY_AND_MONTH.fullmatch(text):
        first, second, year = map(int, numbers.groups())
        month, day = sorted((first, second))
        if month < day <= 12:
            raise ToolException(f"{text} is ambiguous. Write {date(year, month, day)} or {date(year, day, month)}.")
        return date(year, month, day)
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?", "", text).replace(",", " ")
    for pattern in DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, pattern).date()
    raise ValueError


def oddity(moment: datetime) -> str:
    """Says so if a change of the clocks skips or repeats this local time."""
    if not datetime_exists(moment):
        return f"{moment:%Y-%m-%d %H:%M} does not exist in {moment.tzinfo}: the clocks go forward."
    if datetime_ambiguous(moment):
        return f"{moment:%Y-%m-%d %H:%M} occurs twice in {moment.tzinfo}: the clocks go back."
    return ""


def readings(moment: datetime) -> list[str]:
    return [moment.replace(fold=fold).isoformat() for fold in (0, 1)]


def describe(moment: datetime, text: str = "") -> str:
    return f"{text or moment.isoformat()} ({moment:%A}, {moment.tzinfo})"


def formatted(moment: datetime, pattern: str) -> str:
    """Write the moment by a strftime pattern or, when there is no % in it, a Java one."""
    problem = ToolException(f"Unsupported pattern {pattern!r}. Give `pattern` in strftime form, like %d %B %Y %H:%M.")
    codes = {**JAVA, "SSS": "000", "XXX": moment.isoformat()[19:]}

    def translate(token: re.Match[str]) -> str:
        if not token[2]:
            return token[1] or "'"
        if token[0] not in codes:
            raise problem
        return codes[token[0]]

    strftime = pattern if "%" in pattern else JAVA_TOKEN.sub(translate, pattern)
    if "%" not in strftime or not strftime.isprintable() or not STRFTIME.fullmatch(strftime):
        raise problem
    return moment.strftime(strftime)
