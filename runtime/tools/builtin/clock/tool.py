from typing import Literal

from langchain_core.tools import tool

from runtime.tools.builtin.clock import moments, spans, zones
from runtime.tools.failures import ToolException

MAX_LENGTH = 100


@tool("datetime")
async def clock(
    operation: Literal["now", "convert", "difference", "add", "format", "list_timezones"] = "now",
    time: str = "",
    timezone: str = "",
    to: str = "",
    amount: float = 0,
    unit: str = "",
    pattern: str = "",
) -> str:
    """Current date and time; convert(time, to=zone); difference(time, to=end time, unit); add(time, amount, unit);
    format(time, strftime pattern); list_timezones(timezone=filter). time: ISO 8601, default now.
    timezone: IANA name or city, default UTC. unit: seconds to years."""
    if max(map(len, (time, timezone, to, unit, pattern))) > MAX_LENGTH:
        raise ToolException(f"An argument is longer than {MAX_LENGTH} characters.")
    if operation == "list_timezones":
        return zones.listing(timezone)
    if operation in {"convert", "difference"} and not to.strip():
        raise ToolException(f"{operation} needs `to`: the {'target zone' if operation == 'convert' else 'end time'}.")
    if operation == "now" and (time.strip().lower() not in {"", "now"} or to or amount):
        raise ToolException(
            "now takes no `time`, `to` or `amount`. Set `operation` to convert, difference, add or format."
        )
    zone = zones.find(timezone) if timezone.strip() else None
    try:
        moment = moments.read(time, zone)
        match operation:
            case "convert":
                return f"{moments.describe(moment)} is {moments.describe(moment.astimezone(zones.find(to)))}"
            case "difference":
                return spans.difference(moment, moments.read(to, zone), spans.find_unit(unit or "days"))
            case "add":
                return spans.add(moment, amount, spans.find_unit(unit))
            case "now" | "format":
                return moments.describe(moment, pattern and moments.formatted(moment, pattern))
    except OverflowError, ValueError:
        raise ToolException("The date is out of range: years run from 1 to 9999.") from None
