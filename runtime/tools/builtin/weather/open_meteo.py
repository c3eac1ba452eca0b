from datetime import date

from msgspec import Struct

from builder.services import Access
from runtime.tools.builtin.services import ask
from runtime.tools.builtin.weather import report
from runtime.tools.builtin.weather.report import Place, Units

CREDIT = "Credit: Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0."
IMPERIAL = {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph", "precipitation_unit": "inch"}
WMO_CODES: dict[int | None, str] = {
    0: "clear sky", 1: "mainly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "light freezing drizzle", 57: "freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain", 67: "freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light showers", 81: "showers", 82: "violent showers", 85: "light snow showers", 86: "heavy snow showers",
    95: "thunderstorm", 96: "thunderstorm with hail", 99: "thunderstorm with heavy hail",
}  # fmt: skip


class Match(Struct):
    name: str
    latitude: float
    longitude: float
    admin1: str = ""
    country: str = ""
    country_code: str = ""


class Matches(Struct):
    results: list[Match] = []


class Now(Struct):
    weather_code: int | None
    temperature_2m: float | None
    apparent_temperature: float | None
    relative_humidity_2m: float | None
    wind_speed_10m: float | None


class Days(Struct):
    time: list[date]
    weather_code: list[int | None]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]
    precipitation_sum: list[float | None]
    precipitation_probability_max: list[float | None]


class Current(Struct):
    current: Now


class Forecast(Struct):
    daily: Days


async def get[T](access: Access, path: str, shape: type[T], **params: object) -> T:
    return await ask(access, path, shape, params=params | ({"apikey": access.key} if access.key else {}))


async def weather[T](access: Access, place: Place, units: Units, shape: type[T], **params: object) -> T:
    params |= {"latitude": place.latitude, "longitude": place.longitude, "timezone": "auto"}
    return await get(access, "/v1/forecast", shape, **params, **(IMPERIAL if units == "imperial" else {}))


async def places(access: Access, name: str) -> list[Place]:
    found = (await get(access, "/v1/search", Matches, name=name, count=50)).results
    return [Place(one.name, one.latitude, one.longitude, one.admin1, one.country, one.country_code) for one in found]


async def current(access: Access, place: Place, units: Units) -> str:
    now = (await weather(access, place, units, Current, current=",".join(Now.__struct_fields__))).current
    sky = WMO_CODES.get(now.weather_code, "")
    return report.now(
        units, sky, now.temperature_2m, now.apparent_temperature, now.relative_humidity_2m, now.wind_speed_10m
    )


async def forecast(access: Access, place: Place, units: Units, days: int) -> dict[date, str]:
    wanted = ",".join(Days.__struct_fields__[1:])
    daily = (await weather(access, place, units, Forecast, daily=wanted, forecast_days=days)).daily
    columns = (getattr(daily, name) for name in Days.__struct_fields__)
    return {
        day: report.day(units, WMO_CODES.get(code, ""), *figures) for day, code, *figures in zip(*columns, strict=False)
    }
