from collections import defaultdict
from datetime import UTC, date, datetime
from statistics import mode

from msgspec import Struct, field

from builder.services import Access
from runtime.tools.builtin.services import ask
from runtime.tools.builtin.weather import report
from runtime.tools.builtin.weather.report import Place, Units

CREDIT = "Credit: Weather data provided by OpenWeather (https://openweathermap.org/)."
READINGS_A_DAY = 8


class Match(Struct):
    name: str
    lat: float
    lon: float
    state: str = ""
    country: str = ""


class Air(Struct):
    temp: float
    feels_like: float | None = None
    humidity: float | None = None


class Sky(Struct):
    description: str


class Reading(Struct):
    dt: int
    main: Air
    weather: list[Sky] = []
    wind: dict[str, float] = {}
    rain: dict[str, float] = {}
    snow: dict[str, float] = {}
    pop: float = 0

    @property
    def sky(self) -> str:
        return " and ".join(each.description for each in self.weather)


class City(Struct):
    timezone: int


class Forecast(Struct):
    city: City
    readings: list[Reading] = field(name="list")


async def weather[T](access: Access, path: str, shape: type[T], place: Place, units: Units) -> T:
    params = {"lat": place.latitude, "lon": place.longitude, "units": units, "appid": access.key}
    return await ask(access, f"/data/2.5/{path}", shape, params=params)


async def places(access: Access, city: str) -> list[Place]:
    found = await ask(access, "/geo/1.0/direct", list[Match], params={"q": city, "limit": 5, "appid": access.key})
    return [Place(each.name, each.lat, each.lon, each.state, country_code=each.country) for each in found]


async def current(access: Access, place: Place, units: Units) -> str:
    now = await weather(access, "weather", Reading, place, units)
    if (wind := now.wind.get("speed")) and units == "metric":
        wind = round(wind * 3.6, 1)  # It comes in metres a second.
    return report.now(units, now.sky, now.main.temp, now.main.feels_like, now.main.humidity, wind)


async def forecast(access: Access, place: Place, units: Units, days: int) -> dict[date, str]:
    """It forecasts every third hour, so these are gathered into the place's own days."""
    answer = await weather(access, "forecast", Forecast, place, units)
    by_day = defaultdict(list)
    for reading in answer.readings:
        by_day[datetime.fromtimestamp(reading.dt + answer.city.timezone, UTC).date()].append(reading)
    return {day: summary(by_day[day], units) for day in sorted(by_day)[:days]}


def summary(readings: list[Reading], units: Units) -> str:
    temperatures = [each.main.temp for each in readings]
    millimetres = sum(each.rain.get("3h", 0) + each.snow.get("3h", 0) for each in readings)
    depth = millimetres if units == "metric" else millimetres / 25.4
    sky, chance = mode(each.sky for each in readings), 100 * max(each.pop for each in readings)
    text = report.day(units, sky, min(temperatures), max(temperatures), depth, chance)
    return text if len(readings) >= READINGS_A_DAY else f"{text} (the rest of the day)"
