BEN = {"email": "Ben@example.com"}


def test_hours_grow_each_month_and_only_weekdays_take_any(use):
    assert use("CurrentPTO", **BEN)["days"] == 2
    result = use("FuturePTO", **BEN, start_date="2031-01-03", end_date="2031-01-06")
    assert (result["enough"], result["hours_left_after"]) == (True, 16 + 10 * 10 - 2 * 8)


def test_more_than_there_is_cannot_be_booked(use):
    week = {"start_date": "2030-03-18", "end_date": "2030-03-22"}
    assert use("FuturePTO", **BEN, **week)["enough"] is False
    assert "24 hours more" in use("BookPTO", **BEN, **week)
    assert "not stored" in use("BookPTO", email="ada@example.com", **week)["sample"]


def test_mistakes_are_named(use):
    assert "ada@example.com" in use("CurrentPTO", email="nobody@example.com")
    assert "weekend" in use("FuturePTO", **BEN, start_date="2030-03-16", end_date="2030-03-17")
    assert "in the past" in use("FuturePTO", **BEN, start_date="2030-03-14", end_date="2030-03-18")


def test_conflicts_come_from_the_calendars_asked_for(use):
    days = {"start_date": "2030-04-01", "end_date": "2030-04-12"}
    both = use("CalendarConflict", **days)["conflicts"]
    assert [(each["calendar"], each["date"]) for each in both] == [("own", "2030-04-02"), ("team", "2030-04-08")]
    assert use("CalendarConflict", **days, include_team=False)["conflicts"] == both[:1]
