from datetime import UTC, date, datetime, timedelta

from agentplatform.tools import ToolException

MOST_DAYS = 366


def today() -> date:
    return datetime.now(UTC).date()


def days_between(first: date, last: date) -> list[date]:
    """With both ends. Raises `ToolException` unless they are in order, and at most a year apart."""
    if last < first:
        raise ToolException(f"The last day, {last}, is before the first, {first}.")
    if (count := (last - first).days + 1) > MOST_DAYS:
        raise ToolException("The dates may be at most a year apart.")
    return [first + timedelta(number) for number in range(count)]


def days_ahead(first: date, last: date) -> list[date]:
    """As `days_between`, and none may be past."""
    if first < today():
        raise ToolException(f"{first} is in the past. Today is {today()}.")
    return days_between(first, last)
