import pytest

FRANCE = {"name": "Paris", "latitude": 48.85, "longitude": 2.35, "admin1": "Île-de-France", "country": "France"}
TEXAS = {"name": "Paris", "latitude": 33.66, "longitude": -95.56, "admin1": "Texas", "country_code": "US"}
NOW = {"weather_code": 61, "temperature_2m": 0, "apparent_temperature": -2.5, "relative_humidity_2m": 80}
DAYS = {
    "time": ["2024-03-05", "2024-03-06"],
    "weather_code": [0, 73],
    "temperature_2m_min": [1, -3],
    "temperature_2m_max": [9.5, 0],
    "precipitation_sum": [0, 0.2],
    "precipitation_probability_max": [None, 90],
}
MIDNIGHT_IN_TEXAS = 1709704800


@pytest.fixture
def open_meteo(site, set_up):
    set_up("open-meteo", "open-meteo-geocoding")
    site.page("/v1/search", {"results": [FRANCE, TEXAS]})
    site.page("/v1/forecast", {"current": NOW | {"wind_speed_10m": 18}, "daily": DAYS})


def test_without_a_key_it_tells_the_weather_with_credit(tools, open_meteo):
    place, now, credit = tools.one("weather", city="Paris").splitlines()
    assert place == "Paris, Île-de-France, France"
    assert now == "Now: light rain, 0 °C, feels like -2.5 °C, humidity 80%, wind 18 km/h"
    assert "https://open-meteo.com/" in credit and "non-commercial" in credit


def test_a_forecast_is_for_the_region_and_units_asked(tools, site, open_meteo):
    assert tools.one("weather", city="Paris, texas, USA", days=2, units="imperial").splitlines()[:3] == [
        "Paris, Texas, US",
        "Tuesday 2024-03-05: clear sky, low 1 °F, high 9.5 °F, precipitation 0 in",
        "Wednesday 2024-03-06: snow, low -3 °F, high 0 °F, precipitation 0.2 in, chance of it 90%",
    ]
    assert site.requests[0].values["name"] == "Paris"
    sent = {"latitude": "33.66", "forecast_days": "2", "temperature_unit": "fahrenheit", "timezone": "auto"}
    assert sent.items() <= site.requests[1].values.items()


def test_a_refusal_names_its_cause(tools, site, open_meteo):
    table = [
        ({"city": "Paris, TX"}, "Paris, Île-de-France, France; Paris, Texas, US"),
        ({"city": "Paris", "days": 6}, "1 to 5"),
        ({"city": ""}, "must be a name"),
    ]
    tools.check_refusals("weather", table)
    site.page("/v1/search", {"generationtime_ms": 1})
    assert "Check the spelling" in tools.one("weather", city="Parsi")


def test_openweathermap_is_used_once_it_has_a_key_and_forecasts_by_local_days(tools, site, set_up):
    def reading(step):
        main, sky = {"temp": step, "humidity": 50}, [{"description": "mist"}]
        return {"dt": MIDNIGHT_IN_TEXAS + step * 10_800, "main": main, "weather": sky, "rain": {"3h": 0.5}, "pop": 0.35}

    set_up("openweathermap")
    site.page("/geo/1.0/direct", [{"name": "Paris", "lat": 33.66, "lon": -95.56, "state": "Texas", "country": "US"}])
    site.page("/data/2.5/weather", reading(4) | {"wind": {"speed": 5, "deg": 90}})
    site.page("/data/2.5/forecast", {"city": {"timezone": -21_600}, "list": [reading(step) for step in range(-1, 39)]})
    now, forecast = tools.all("weather", [{"city": "Paris,TX,US"}, {"city": "Paris,TX,US", "days": 2}])
    assert now.splitlines()[:2] == ["Paris, Texas, US", "Now: mist, 4 °C, humidity 50%, wind 18 km/h"]
    assert forecast.splitlines()[1:-1] == [
        "Tuesday 2024-03-05: mist, low -1 °C, high -1 °C, precipitation 0.5 mm, chance of it 35% (the rest of the day)",
        "Wednesday 2024-03-06: mist, low 0 °C, high 7 °C, precipitation 4 mm, chance of it 35%",
    ]
    assert {request.values["appid"] for request in site.requests} == {site.KEY}

    site.page("/geo/1.0/direct", "not compressed at all", Content_Encoding="gzip")
    assert tools.one("weather", city="Paris") == "Error: OpenWeatherMap sent a broken or incomplete answer."
