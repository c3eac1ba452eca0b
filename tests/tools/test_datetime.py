import asyncio
import contextlib
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from runtime.tools.builtin.clock.tool import clock
from runtime.tools.failures import ToolException


def convert(time, timezone="", to="UTC"):
    return {"operation": "convert", "time": time, "timezone": timezone, "to": to}


def add(time, amount, unit, timezone="Berlin"):
    return {"operation": "add", "time": time, "amount": amount, "unit": unit, "timezone": timezone}


def difference(time, to, unit, timezone="Berlin"):
    return {"operation": "difference", "time": time, "to": to, "unit": unit, "timezone": timezone}


def written(pattern, time="2024-03-05T14:07:09"):
    return {"operation": "format", "time": time, "pattern": pattern}


ANSWERS = [
    (convert("2024-07-01T09:00", "america/NEW_YORK", "Tokyo"), "is 2024-07-01T22:00:00+09:00 (Monday, Asia/Tokyo)"),
    (convert("January 1st, 2024 at 3pm", "São Paulo"), "is 2024-01-01T18:00:00+00:00 (Monday, UTC)"),
    (convert("2024-01-01T00:00:00.000Z", to="UTC-3:30"), "is 2023-12-31T20:30:00-03:30 (Sunday, UTC-03:30)"),
    (convert("25/12/2024 12:00 am", "Mumbai"), "is 2024-12-24T18:30:00+00:00"),
    (convert("2024-10-27T02:30+01:00", "Berlin"), "is 2024-10-27T01:30:00+00:00"),
    (convert("Tue, 05 Mar 2024 14:07:09 +0100"), "is 2024-03-05T13:07:09+00:00"),
    (convert("Thursday the 7th of March, 2024 at 3pm"), "is 2024-03-07T15:00:00+00:00"),
    (convert("1700000000"), "is 2023-11-14T22:13:20+00:00"),
    (add("2024-03-30T12:00", 1, "day"), "2024-03-31T12:00:00+02:00 (Sunday, Europe/Berlin)"),
    (add("2024-03-30T12:00", 24, "hours"), "2024-03-31T13:00:00+02:00"),
    (add("2024-03-30T02:30", 1, "days"), "T03:30:00+02:00 (Sunday, Europe/Berlin). 2024-03-31 02:30 does not exist"),
    (add("2024-10-26T02:30", 1, "days"), "T02:30:00+02:00 (Sunday, Europe/Berlin). 2024-10-27 02:30 occurs twice"),
    (add("2024-01-31", 1, "Months"), "2024-02-29T00:00:00+01:00"),
    (add("2024-02-29", -1, "years"), "2023-02-28T00:00:00+01:00"),
    (add("2024-01-01", 2, "weeks"), "2024-01-15T00:00:00+01:00"),
    (add("2024-01-01", 1.5, "minutes"), "2024-01-01T00:01:30+01:00"),
    (difference("2024-01-01", "2024-12-25", ""), "359 days from"),
    (difference("2024-03-30T12:00", "2024-03-31T12:00", "days"), "1 day from"),
    (difference("2024-03-30T12:00", "2024-03-31T12:00", "hours"), "23 hours from"),
    (difference("2024-10-27T02:45+02:00", "2024-10-27T02:15+01:00", "days"), "0 days, 30 minutes from"),
    (difference("1990-05-20", "2024-03-01", "years"), "33 years, 9 months, 10 days from"),
    (difference("2024-01-31", "2024-02-29", "months"), "1 month from"),
    (difference("2024-01-17", "2024-01-01", "weeks"), "-2 weeks, -2 days from"),
    (written("%d %B %Y"), "05 March 2024 (Tuesday, UTC)"),
    (written("yyyy-MM-dd'T'HH:mm:ssXXX"), "2024-03-05T14:07:09+00:00 ("),
    (written("EEEE, MMMM d 'at' h:mm a"), "Tuesday, March 5 at 2:07 PM ("),
    ({"operation": "list_timezones", "timezone": "new y"}, "America/New_York"),
]
REFUSALS = [
    (convert("2024-03-31T02:30", "Berlin"), "does not exist in Europe/Berlin"),
    (
        convert("2024-10-27T02:30", "Berlin"),
        "back. Add the offset you mean: 2024-10-27T02:30:00+02:00 or 2024-10-27T02:30:00+01:00",
    ),
    (convert("01/02/2024"), "ambiguous. Write 2024-01-02 or 2024-02-01"),
    (convert("2023-02-29"), "not a valid date"),
    (convert("Monday, March 5, 2024"), "2024-03-05 is a Tuesday"),
    (convert("March 5"), "not a valid date"),
    (convert("2024-07-01 09:00 EST"), "America/New_York"),
    (convert("now", to=""), "needs `to`"),
    ({"timezone": "Atlantis"}, "Unknown or ambiguous time zone"),
    ({"timezone": "x" * 101}, "longer than"),
    ({"time": "2024-01-01"}, "Set `operation`"),
    (add("now", 1.5, "months"), "whole number"),
    (add("now", 1, "fortnights"), "must be one of"),
    (add("now", 1e12, "days"), "out of range"),
    (written("QQQ yyyy"), "strftime"),
    (written("%999999d"), "strftime"),
    ({"operation": "list_timezones", "timezone": "Atlantis"}, "No time zone matches"),
]


def ask(arguments):
    return asyncio.run(clock.ainvoke(arguments))


def test_with_no_arguments_it_tells_the_time_with_weekday_and_zone(tools):
    before = datetime.now(UTC).replace(microsecond=0)
    time, rest = tools.one("datetime").split(" ", 1)
    assert before <= (now := datetime.fromisoformat(time)) <= datetime.now(UTC)
    assert rest == f"({now:%A}, UTC)"


def test_an_operation_gets_its_answer(tools):
    for (_, answer), result in zip(ANSWERS, tools.all("datetime", [call for call, _ in ANSWERS]), strict=True):
        assert answer in result and not result.startswith("Error")


def test_a_refusal_names_its_cause(tools):
    tools.check_refusals("datetime", REFUSALS)


def test_the_list_of_zones_is_bounded_and_says_how_to_narrow_it():
    answer = ask({"operation": "list_timezones"})
    assert answer.count(",") < 60
    assert "to narrow the list" in answer


TIMES = st.text() | st.datetimes().map(str)
ZONES = st.sampled_from(["", "Berlin", "Lord Howe", "Apia", "+14"])


@given(
    st.builds(convert, TIMES, ZONES, ZONES | st.text())
    | st.builds(add, TIMES, st.floats(), st.sampled_from(["years", "days", "hours"]), ZONES)
    | st.builds(difference, TIMES, TIMES, st.sampled_from(["years", "weeks", "hours"]), ZONES)
    | st.builds(written, st.text())
)
def test_any_input_gets_an_answer_or_a_refusal(arguments):
    with contextlib.suppress(ToolException):
        assert ask(arguments)


@given(
    st.dates(datetime(1990, 1, 1).date(), datetime(2060, 1, 1).date()),
    st.integers(2, 500),
    st.sampled_from(["years", "months", "weeks", "days", "hours", "minutes", "seconds"]),
)
def test_the_difference_is_what_was_added(day, amount, unit):
    end = ask(add(f"{day}T12:00", amount, unit)).split()[0]
    assert ask(difference(f"{day}T12:00", end, unit)).startswith(f"{amount} {unit} from")
