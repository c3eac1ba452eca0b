from anyascii import anyascii
from langchain_core.tools import tool

from runtime.tools import context
from runtime.tools.builtin.services import keyless
from runtime.tools.builtin.weather import open_meteo, openweathermap
from runtime.tools.builtin.weather.report import Place, Units
from runtime.tools.failures import ToolException

MAX_LENGTH = 200
MAX_DAYS = 5
COUNTRY_CODES = {"uk": "gb", "usa": "us", "uae": "ae"}


@tool
async def weather(city: str, days: int = 0, units: Units = "metric") -> str:
    """The weather now, or with days (1 to 5, from today) a forecast. city: like "Paris" or "Paris, Texas, US"."""
    name, *areas = (part.strip() for part in city.split(","))
    if not name or len(city) > MAX_LENGTH:
        raise ToolException(f"`city` must be a name of at most {MAX_LENGTH} characters.")
    if not 0 <= days <= MAX_DAYS:
        raise ToolException(f"`days` must be 0 for the weather now, or 1 to {MAX_DAYS} for a forecast.")
    configured = await context.current().resources.services()
    if access := configured.get("openweathermap"):
        place = choose(await openweathermap.places(access, city), city, [])
        current, forecast, credit = openweathermap.current, openweathermap.forecast, openweathermap.CREDIT
    else:
        access = keyless("open-meteo", configured)
        place = choose(await open_meteo.places(keyless("open-meteo-geocoding", configured), name), city, areas)
        current, forecast, credit = open_meteo.current, open_meteo.forecast, open_meteo.CREDIT
        credit += "" if access.key else " Its free service is for non-commercial use."
    if days:
        lines = [f"{day:%A} {day}: {text}" for day, text in (await forecast(access, place, units, days)).items()]
    else:
        lines = [await current(access, place, units)]
    return "\n".join([str(place), *lines, credit])


def choose(places: list[Place], city: str, areas: list[str]) -> Place:
    """The best match that lies in all the areas."""
    wanted = {COUNTRY_CODES.get(plain(area), plain(area)) for area in areas if area}
    for place in places:
        if wanted <= {plain(place.region), plain(place.country), plain(place.country_code)}:
            return place
    known = "; ".join(list(dict.fromkeys(map(str, places)))[:8])
    advice = f"Did you mean one of these? {known}" if known else "Check the spelling, or name a larger town nearby."
    raise ToolException(f"No place matches {city!r}. {advice}")


def plain(name: str) -> str:
    return anyascii(name).lower().replace(".", "").removeprefix("the ")
