"""Paid time off at an invented company. Nothing is stored."""

from datetime import date
from typing import Any, NamedTuple

from agentplatform.examples import dates
from agentplatform.examples.services import sample
from agentplatform.tools import ToolException, tool


class Allowance(NamedTuple):
    hours: int
    hours_a_month: int


HOURS_A_DAY = 8
ALLOWANCES = {
    "ada@example.com": Allowance(120, 14),
    "ben@example.com": Allowance(16, 10),
    "cleo@example.com": Allowance(64, 12),
}
MEETINGS = [
    # Whose calendar, the title, the weekday (Monday is 1), and in which week of each month.
    ("own", "Talk with your manager", 2, 1),
    ("own", "Support duty", 4, 3),
    ("team", "Planning day", 1, 2),
    ("team", "Release", 3, 4),
]
INVENTED = sample("this company and its staff are invented")


@tool(name="CurrentPTO", read_only=True)
def current_pto(email: str) -> dict[str, Any]:
    """Example: how much paid time off an employee has today."""
    hours = allowance_of(email).hours
    return INVENTED | {"hours": hours, "days": hours / HOURS_A_DAY}


@tool(name="FuturePTO", read_only=True)
def future_pto(email: str, start_date: date, end_date: date) -> dict[str, Any]:
    """Example: whether an employee will have enough paid time off, from the first day off to the last."""
    left = hours_left(email, start_date, end_date)
    return INVENTED | {"enough": left >= 0, "hours_left_after": left}


@tool(name="CalendarConflict", read_only=True)
def calendar_conflict(start_date: date, end_date: date, include_team: bool = True) -> dict[str, Any]:
    """Example: the meetings between two dates, in the user's own calendar and perhaps their team's."""
    conflicts = [
        {"calendar": calendar, "title": title, "date": day}
        for day in dates.days_between(start_date, end_date)
        for calendar, title, weekday, week in MEETINGS
        if (day.isoweekday(), (day.day + 6) // 7) == (weekday, week) and (include_team or calendar == "own")
    ]
    return INVENTED | {"conflicts": conflicts}


@tool(name="BookPTO", idempotent=True)
def book_pto(email: str, start_date: date, end_date: date) -> dict[str, Any]:
    """Example: book paid time off, from the first day off to the last."""
    if (left := hours_left(email, start_date, end_date)) < 0:
        raise ToolException(f"That takes {-left} hours more than {email} will have.")
    return sample("the booking is not stored anywhere") | {"status": "booked", "hours_left_after": left}


def allowance_of(email: str) -> Allowance:
    if not (allowance := ALLOWANCES.get(email.strip().casefold())):
        raise ToolException(f"There is no employee {email}. The sample ones are {', '.join(ALLOWANCES)}.")
    return allowance


def hours_left(email: str, first: date, last: date) -> int:
    """Hours are added on the first of each month, and only weekdays take any."""
    allowance, today = allowance_of(email), dates.today()
    if not (weekdays := sum(day.isoweekday() <= 5 for day in dates.days_ahead(first, last))):
        raise ToolException("Those dates are a weekend, which takes no time off.")
    months = (first.year - today.year) * 12 + first.month - today.month
    return allowance.hours + allowance.hours_a_month * months - HOURS_A_DAY * weekdays
