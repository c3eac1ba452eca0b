"""Invented events that come round every year. Each city has one a quarter, so every month finds one."""

import csv
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from agentplatform.examples import dates
from agentplatform.examples.services import sample
from agentplatform.tools import ToolException, tool


@tool(name="FindEvents", read_only=True)
def find_events(city: str, month: str) -> dict[str, Any]:
    """Example: find events in a city of Australia or New Zealand, in a month or the ones next to it.

    Args:
        city: Such as Sydney.
        month: Its English name, such as March.
    """
    rows = list(csv.DictReader(Path(__file__).with_name("events.csv").read_text().splitlines()))
    if not (local := [row for row in rows if row["city"].casefold() in city.casefold()]):
        raise ToolException(f"There are events only in {', '.join(sorted({row['city'] for row in rows}))}.")
    wanted = number_of(month)
    near = [next_time(row) for row in local if (int(row["month"]) - wanted) % 12 in (11, 0, 1)]
    return sample("these events are invented") | {"events": near}


def number_of(month: str) -> int:
    for number in range(1, 13):
        if f"{date(2000, number, 1):%b}".casefold() == month.strip()[:3].casefold():
            return number
    raise ToolException("Give the month by its English name, such as March.")


def next_time(row: dict[str, str]) -> dict[str, Any]:
    today = dates.today()
    if (start := date(today.year, int(row["month"]), int(row["day"]))) <= today:
        start = start.replace(year=today.year + 1)
    end = start + timedelta(int(row["days"]) - 1)
    return {"name": row["name"], "city": row["city"], "from": start, "to": end, "description": row["description"]}
