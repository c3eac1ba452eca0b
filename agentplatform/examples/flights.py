"""Return flights, from the Sky Scrapper API at RapidAPI."""

from datetime import date
from random import Random
from typing import Any

from yarl import URL

from agentplatform.examples import dates, services
from agentplatform.tools import ToolException, current, tool

API = "https://sky-scrapper.p.rapidapi.com"
SECRET = "RAPIDAPI_KEY"
MOST_OFFERS = 3
SAMPLE_CARRIERS = {"X1": "Albatross Air", "X2": "Coral Sea Airways", "X3": "Southerly"}


@tool(name="SearchFlights", read_only=True)
async def search_flights(origin: str, destination: str, departure_date: date, return_date: date) -> dict[str, Any]:
    """Example: find return flights for one adult in economy, cheapest first.

    Args:
        origin: A city or an airport code.
        destination: A city or an airport code.
        departure_date: YYYY-MM-DD.
        return_date: YYYY-MM-DD.
    """
    dates.days_ahead(departure_date, return_date)
    result: dict[str, Any] = {}
    if key := await current().optional_secret(SECRET):
        with services.answers_of("The flights API"):
            offers = await real_offers(key, origin, destination, departure_date, return_date)
    else:
        result |= services.sample("these airlines and fares are invented", SECRET)
        offers = sample_offers(Random(f"{origin} {destination} {departure_date} {return_date}".casefold()))
    return result | {"currency": "USD", "flights": sorted(offers, key=lambda offer: offer["price"])}


async def real_offers(key: str, origin: str, destination: str, out: date, back: date) -> list[dict[str, Any]]:
    """The best offer of each of the first few carriers."""
    query = await place(key, "origin", origin) | await place(key, "destination", destination)
    query |= {"date": str(out), "returnDate": str(back), "cabinClass": "economy", "adults": "1", "sortBy": "best"}
    query |= {"currency": "USD", "market": "en-US", "countryCode": "US"}
    offers: dict[str, dict[str, Any]] = {}
    for itinerary in (await data_at(key, "/api/v2/flights/searchFlights", query))["itineraries"]:
        there, home = (first_flight(leg["segments"][0]) for leg in itinerary["legs"])
        offers.setdefault(there["carrier"], {"outbound": there, "return": home, "price": itinerary["price"]["raw"]})
    return list(offers.values())[:MOST_OFFERS]


async def place(key: str, end: str, name: str) -> dict[str, str]:
    if not (found := await data_at(key, "/api/v1/flights/searchAirport", {"query": name, "locale": "en-US"})):
        raise ToolException(f'No airport matches "{name}".')
    ids = found[0]["navigation"]["relevantFlightParams"]
    return {f"{end}SkyId": ids["skyId"], f"{end}EntityId": ids["entityId"]}


async def data_at(key: str, path: str, query: dict[str, str]) -> Any:
    answer = await services.get(API + path, {"x-rapidapi-key": key, "x-rapidapi-host": str(URL(API).host)}, **query)
    if "data" not in answer:
        raise ToolException(f"The flights API refused the search: {answer}")
    return answer["data"]


def first_flight(segment: dict[str, Any]) -> dict[str, str]:
    carrier = segment["operatingCarrier"]
    return {"carrier": carrier["name"], "flight": f"{carrier['alternateId']}{segment['flightNumber']}"}


def sample_offers(random: Random) -> list[dict[str, Any]]:
    offers = []
    for code, carrier in SAMPLE_CARRIERS.items():
        number = random.randrange(100, 900)
        there, home = ({"carrier": carrier, "flight": f"{code}{each}"} for each in (number, number + 1))
        offers.append({"outbound": there, "return": home, "price": random.randrange(420, 1500)})
    return offers
