"""Find a time zone by its IANA name, a city or a UTC offset."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from anyascii import anyascii

from runtime.tools.failures import ToolException

MAX_LISTED = 60
AREAS = ("Africa", "America", "Antarctica", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
OTHER_CITIES = {
    "America/Los_Angeles": ("san_francisco", "seattle"),
    "America/New_York": ("boston", "miami", "new_york_city", "washington_dc"),
    "Asia/Kolkata": ("bangalore", "bengaluru", "delhi", "mumbai", "new_delhi"),
    "Asia/Shanghai": ("beijing", "shenzhen"),
    "Europe/Berlin": ("frankfurt", "munich"),
}


def key(name: str) -> str:
    return "_".join(anyascii(name).lower().split())


@cache
def names() -> list[str]:
    # zoneinfo.available_timezones() opens every zone's file, which is too slow for the event loop.
    return sorted(files("tzdata").joinpath("zones").read_text().split())


@cache
def index() -> dict[str, str]:
    # People say EST all year for New York, while the zone of that name has no summer time.
    zones = [name for name in names() if name not in {"EST", "MST", "Factory"}]
    return {
        **{city: name for name, cities in OTHER_CITIES.items() for city in cities},
        **{key(name): name for name in zones},
        **{key(name.rpartition("/")[2]): name for name in zones if name.startswith(AREAS)},
    }


def find(name: str) -> tzinfo:
    wanted = key(name)
    if wanted in {"utc", "gmt", "z"}:
        return UTC
    if offset := OFFSET.fullmatch(wanted):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if wanted in index():
        return ZoneInfo(index()[wanted])
    raise ToolException(
        f"Unknown or ambiguous time zone {name!r}. Use an IANA name like America/New_York or an offset like UTC+05:30; "
        "the operation list_timezones searches the names."
    )


def listing(search: str) -> str:
    wanted = key(search)
    found = [name for name in names() if wanted in name.lower() or name == index().get(wanted)]
    if not found:
        raise ToolException(f"No time zone matches {search!r}. Try a large city or one of {', '.join(AREAS)}.")
    listed = ", ".join(found[:MAX_LISTED])
    if len(found) > MAX_LISTED:
        return f"{listed} and {len(found) - MAX_LISTED} more. Put part of a name in `timezone` to narrow the list."
    return listed
