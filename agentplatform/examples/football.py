"""Premier League fixtures, from football-data.org."""

from collections.abc import Collection
from datetime import date
from typing import Any

from agentplatform.examples import dates, services
from agentplatform.tools import ToolException, current, tool

API = "https://api.football-data.org/v4"
SECRET = "FOOTBALL_DATA_API_KEY"
SAMPLE_CLUBS = [
    "Arsenal FC", "Aston Villa FC", "Brighton & Hove Albion FC", "Chelsea FC", "Everton FC", "Leeds United FC",
    "Liverpool FC", "Manchester City FC", "Manchester United FC", "Newcastle United FC", "Nottingham Forest FC",
    "Tottenham Hotspur FC",
]  # fmt: skip


@tool(name="SearchFixtures", read_only=True)
async def search_fixtures(team: str, date_from: date, date_to: date) -> dict[str, Any]:
    """Example: find a club's Premier League matches between two dates.

    Args:
        team: The club's name, such as Manchester United.
        date_from: YYYY-MM-DD.
        date_to: YYYY-MM-DD.
    """
    days = dates.days_between(date_from, date_to)
    if key := await current().optional_secret(SECRET):
        with services.answers_of("football-data.org"):
            return {"fixtures": await real_fixtures({"X-Auth-Token": key}, team, date_from, date_to)}
    club = club_meant(team, SAMPLE_CLUBS)
    fixtures = [sample_fixture(club, day) for day in days if day.isoweekday() == 6]
    return services.sample("these fixtures are invented", SECRET) | {"fixtures": fixtures}


def club_meant(name: str, clubs: Collection[str]) -> str:
    if len(matching := [club for club in clubs if name.strip().casefold() in club.casefold()]) != 1:
        raise ToolException(f'Which club is "{name}"? Give one of: {", ".join(matching or clubs)}.')
    return matching[0]


async def real_fixtures(headers: dict[str, str], team: str, first: date, last: date) -> list[dict[str, str]]:
    league = await services.get(f"{API}/competitions/PL/teams", headers)
    ids = {club["name"]: int(club["id"]) for club in league["teams"]}
    url = f"{API}/teams/{ids[club_meant(team, ids)]}/matches"
    found = await services.get(url, headers, dateFrom=str(first), dateTo=str(last))
    return [
        {"kick_off": match["utcDate"], "home": match["homeTeam"]["name"], "away": match["awayTeam"]["name"]}
        for match in found["matches"]
        if match["competition"]["code"] == "PL"
    ]


def sample_fixture(club: str, saturday: date) -> dict[str, str]:
    """An endless round robin: one club stays put, and the others move on by one place each week."""
    fixed, *moving = SAMPLE_CLUBS
    week = saturday.toordinal() // 7
    circle = [fixed, *(moving[(at + week) % len(moving)] for at in range(len(moving)))]
    at = circle.index(club)
    opponent = circle[-1 - at]  # Of two places that face each other, one is odd and one is even.
    home, away = (club, opponent) if (at + week) % 2 else (opponent, club)
    return {"kick_off": f"{saturday}T15:00:00Z", "home": home, "away": away}
