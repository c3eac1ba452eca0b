"""Date arithmetic. Days and longer units follow the calendar; hours and shorter ones are elapsed time."""

from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from runtime.tools.builtin.clock.moments import describe, oddity
from runtime.tools.failures import ToolException

ELAPSED = {"hours": 3600, "minutes": 60, "seconds": 1}
CALENDAR = {
    "years": relativedelta(years=1),
    "months": relativedelta(months=1),
    "weeks": relativedelta(weeks=1),
    "days": relativedelta(days=1),
}
UNITS = [*CALENDAR, *ELAPSED]


def find_unit(written: str) -> str:
    unit = written.strip().lower().removesuffix("s") + "s"
    if unit not in UNITS:
        raise ToolException(f"`unit` must be one of {', '.join(UNITS)}.")
    return unit


def add(start: datetime, amount: float, unit: str) -> str:
    if unit in ELAPSED:
        end = start.astimezone(UTC) + timedelta(seconds=round(amount * ELAPSED[unit]))
        return describe(end.astimezone(start.tzinfo))
    if amount % 1:
        raise ToolException(f"`amount` must be a whole number of {unit}. Use a smaller unit.")
    local = start + CALENDAR[unit] * amount if amount else start
    answer = describe(local.astimezone(UTC).astimezone(start.tzinfo))
    return f"{answer}. {problem}" if (problem := oddity(local)) else answer


def difference(start: datetime, end: datetime, unit: str) -> str:
    """Whole units between the two, on the calendar of the start's zone, and the rest in smaller units."""
    first, last = sorted((start, end.astimezone(start.tzinfo)), key=datetime.timestamp)
    sign = -1 if start.timestamp() > end.timestamp() else 1
    counts, covered, reached = {}, relativedelta(), first
    for each in UNITS[UNITS.index(unit) :]:
        left = round(last.timestamp() - reached.timestamp())
        if each in ELAPSED:
            counts[each] = left // ELAPSED[each]
            reached = reached.astimezone(UTC) + timedelta(seconds=counts[each] * ELAPSED[each])
        elif each == unit or each != "weeks":
            counts[each] = count_steps(first, covered, last, each)
            covered += CALENDAR[each] * counts[each]
            reached = first + covered if covered else first
    parts = [
        f"{sign * count} {each.removesuffix('s') if count == 1 else each}"
        for each, count in counts.items()
        if count or each == unit
    ]
    return f"{', '.join(parts)} from {describe(start)} to {describe(end)}"


def count_steps(first: datetime, covered: relativedelta, last: datetime, unit: str) -> int:
    """How many more of a calendar unit fit before `last`, counting down from an estimate that is never short."""
    local = first + covered
    if unit in {"years", "months"}:
        count = ((last.year - local.year) * 12 + last.month - local.month) // (12 if unit == "years" else 1)
    else:
        count = (last.date() - local.date()).days // CALENDAR[unit].days
    while count > 0 and (first + (covered + CALENDAR[unit] * count)).timestamp() > last.timestamp():
        count -= 1
    return max(count, 0)
