"""Events, flights and fixtures."""

import calendar
from datetime import date

import pytest

from agentplatform.examples import events, flights, football

TRIP = {"origin": "Perth", "destination": "Sydney", "departure_date": "2030-04-01", "return_date": "2030-04-08"}
APRIL = {"date_from": "2030-04-01", "date_to": "2030-04-30"}
CITIES = ["Adelaide", "Auckland", "Brisbane", "Melbourne", "Perth", "Sydney", "Wellington"]


@pytest.mark.parametrize("day", [date(2028, 2, 29), date(2030, 12, 31), date(2077, 1, 15)])
def test_every_city_has_an_event_ahead_near_every_month(today, day):
    today(day)
    for city in CITIES:
        for month in calendar.month_name[1:]:
            (event,) = events.find_events(city, month)["events"]
            assert event["city"] == city and 0 < (event["from"] - day).days <= 366


def test_events_are_found_however_the_city_and_month_are_written(use):
    result = use("FindEvents", city="sydney, Australia", month="jan")
    assert "invented" in result["sample"]
    assert [(each["from"], each["to"]) for each in result["events"]] == [("2030-12-11", "2030-12-12")]
    assert "only in Adelaide, Auckland" in use("FindEvents", city="Paris", month="May")
    assert "English name" in use("FindEvents", city="Perth", month="5")


def test_sample_flights_say_so_and_stay_the_same(use):
    result = use("SearchFlights", **TRIP)
    assert "RAPIDAPI_KEY" in result["sample"] and len(result["flights"]) == 3
    assert use("SearchFlights", **TRIP) == result
    assert "in the past" in use("SearchFlights", **TRIP | {"departure_date": "2030-03-14"})
    assert "before the first" in use("SearchFlights", **TRIP | {"return_date": "2030-03-31"})


@pytest.fixture
def sky(site, point, store_secret):
    point(flights, site.url)
    store_secret("RAPIDAPI_KEY")
    airport = {"navigation": {"relevantFlightParams": {"skyId": "SYD", "entityId": "95"}}}
    site.page("/api/v1/flights/searchAirport", {"status": True, "data": [airport]})
    return site


def itinerary(carrier, price):
    operator = {"name": carrier, "alternateId": carrier[:2].upper()}
    legs = [{"segments": [{"flightNumber": number, "operatingCarrier": operator}]} for number in ("1", "2")]
    return {"price": {"raw": price}, "legs": legs}


def test_real_flights_are_one_for_each_of_three_carriers(use, sky):
    found = [itinerary(*each) for each in [("Ant", 900.5), ("Ant", 100), ("Bee", 700), ("Cod", 800), ("Doe", 50)]]
    sky.page("/api/v2/flights/searchFlights", {"data": {"itineraries": found}})
    result = use("SearchFlights", **TRIP)
    assert "sample" not in result
    offers = [(each["outbound"]["flight"], each["return"]["flight"], each["price"]) for each in result["flights"]]
    assert offers == [("BE1", "BE2", 700), ("CO1", "CO2", 800), ("AN1", "AN2", 900.5)]
    origin, destination, search = sky.requests
    assert (origin.values["query"], destination.values["query"]) == ("Perth", "Sydney")
    wanted = {"originSkyId": "SYD", "destinationEntityId": "95", "date": "2030-04-01", "returnDate": "2030-04-08"}
    assert wanted.items() <= search.values.items() and search.headers["x-rapidapi-key"] == sky.KEY


def test_trouble_at_the_flights_api_is_named_and_never_covered_by_samples(use, sky):
    for body, status, cause in [
        ({"data": []}, 200, 'No airport matches "Perth"'),
        ({"status": False, "message": "Try later"}, 200, "Try later"),
        ("<html>", 200, "cannot be read"),
        ({"message": "Quota"}, 429, "429"),
    ]:
        sky.page("/api/v1/flights/searchAirport", body, status=status)
        result = use("SearchFlights", **TRIP)
        assert result.startswith("failed") and cause in result


def test_sample_fixtures_are_on_saturdays_and_an_unclear_club_is_asked_back(use):
    result = use("SearchFixtures", team="arsenal", **APRIL)
    assert "FOOTBALL_DATA_API_KEY" in result["sample"]
    assert [each["kick_off"][8:10] for each in result["fixtures"]] == ["06", "13", "20", "27"]
    assert "one of: Manchester City FC, Manchester United FC." in use("SearchFixtures", team="Manchester", **APRIL)
    assert "at most a year" in use("SearchFixtures", team="Leeds", **APRIL | {"date_to": "9999-12-31"})


def test_both_clubs_of_a_sample_fixture_agree_on_it():
    for week in range(22):
        saturday = date.fromordinal(date(2030, 4, 6).toordinal() + 7 * week)
        for club in football.SAMPLE_CLUBS:
            fixture = football.sample_fixture(club, saturday)
            (opponent,) = {fixture["home"], fixture["away"]} - {club}
            assert football.sample_fixture(opponent, saturday) == fixture


def test_real_fixtures_leave_out_other_competitions(use, site, point, store_secret):
    point(football, site.url)
    store_secret("FOOTBALL_DATA_API_KEY")
    site.page("/competitions/PL/teams", {"teams": [{"id": 57, "name": "Arsenal FC"}, {"id": 63, "name": "Fulham FC"}]})
    match = {"utcDate": "2030-04-06T14:00:00Z", "homeTeam": {"name": "Fulham FC"}, "awayTeam": {"name": "Arsenal FC"}}
    site.page("/teams/63/matches", {"matches": [match | {"competition": {"code": code}} for code in ("CL", "PL")]})
    assert use("SearchFixtures", team="fulham", **APRIL) == {
        "fixtures": [{"kick_off": "2030-04-06T14:00:00Z", "home": "Fulham FC", "away": "Arsenal FC"}]
    }
    assert site.requests[1].values == {"dateFrom": "2030-04-01", "dateTo": "2030-04-30"}
    assert [request.headers["X-Auth-Token"] for request in site.requests] == [site.KEY] * 2
