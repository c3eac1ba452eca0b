"""The weather, whichever service it comes from."""

from typing import Literal, NamedTuple

Units = Literal["metric", "imperial"]
SYMBOLS = {"metric": ("°C", "km/h", "mm"), "imperial": ("°F", "mph", "in")}


class Place(NamedTuple):
    name: str
    latitude: float
    longitude: float
    region: str = ""
    country: str = ""
    country_code: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.name, self.region, self.country or self.country_code)))


def listed(sky: str, *figures: tuple[str, float | None, str]) -> str:
    """A service may lack any one figure."""
    known = (f"{label}{round(value, 2) + 0:g}{unit}" for label, value, unit in figures if value is not None)
    return ", ".join(filter(None, (sky, *known)))


def now(
    units: Units, sky: str, temperature: float | None, felt: float | None, humidity: float | None, wind: float | None
) -> str:
    degrees, speed, _ = SYMBOLS[units]
    return "Now: " + listed(
        sky,
        ("", temperature, f" {degrees}"),
        ("feels like ", felt, f" {degrees}"),
        ("humidity ", humidity, "%"),
        ("wind ", wind, f" {speed}"),
    )


def day(units: Units, sky: str, low: float | None, high: float | None, rain: float | None, chance: float | None) -> str:
    degrees, _, depth = SYMBOLS[units]
    return listed(
        sky,
        ("low ", low, f" {degrees}"),
        ("high ", high, f" {degrees}"),
        ("precipitation ", rain, f" {depth}"),
        ("chance of it ", chance, "%"),
    )
