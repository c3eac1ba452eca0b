"""Unit conversion, on Pint."""

import re
from functools import cache
from typing import Any

lazy from pint import PintError, Unit, UnitRegistry

from runtime.tools.builtin.calculator.arithmetic import show
from runtime.tools.builtin.calculator.functions import Number, decimal, inexact
from runtime.tools.failures import ToolException

# Pint evaluates arithmetic in a unit's name, so a power is held to one digit.
WORD = r"[a-zµμ°][a-z_]{0,24}(?:\^?[23]|[²³])?"
UNIT = rf"{WORD}(?:[ /]{WORD}){{0,3}}"
CONVERSION = re.compile(rf"(?:convert )?(.*?[\d)])(?!e\d) ?({UNIT}) (?:to|in|into) ({UNIT})", re.IGNORECASE)
KEYWORD = re.compile(" (?:to|in|into) ", re.IGNORECASE)

# Pint alone reads C as coulomb, F as farad and mb as millibarn, and does not say that its gallon is the US one.
ALIASES = {
    "c": "degC",
    "celsius": "degC",
    "centigrade": "degC",
    "f": "degF",
    "fahrenheit": "degF",
    "k": "kelvin",
    "kmh": "km/hour",
    **{f"{size}b": f"{prefix}byte" for size, prefix in zip("kmgt", ("kilo", "mega", "giga", "tera"), strict=True)},
    **dict.fromkeys(("fl oz", "fluid ounce", "fluid ounces"), "fluid_ounce"),
}
LABELS = {
    "degree_Celsius": "°C",
    "degree_Fahrenheit": "°F",
    **{name: f"US {name}" for name in ("gallon", "quart", "pint", "cup", "fluid_ounce", "ton")},
}


def split(text: str) -> tuple[str, ...] | None:
    """The amount and both units, if the text asks for a conversion."""
    if not KEYWORD.search(text):
        return None
    if not (found := CONVERSION.fullmatch(text)):
        raise ToolException('Write a conversion as one amount and two units, like "5 km to miles".')
    return found.groups()


@cache
def registry() -> UnitRegistry[Any]:
    return UnitRegistry()


def find(written: str) -> Unit:
    if re.fullmatch("[KMGT]b", written):
        raise ToolException(f"{written} is ambiguous. Write it out, as in megabit or megabyte.")
    name = ALIASES.get(re.sub(r"^(?:°|degrees? |deg ) ?(?=.)", "", written.lower()), written)
    name = re.sub(r"(?<=[a-z])([23])\b", r"^\1", name)
    name = re.sub(r"(?i)\b(nautical|metric|imperial|short|long|light|US) ", r"\1_", name)
    for spelling in (name, name.lower()):
        try:
            unit = registry().Unit(spelling)
            registry().get_root_units(unit)  # Some products parse yet have no definition, such as dB squared.
            return unit
        except PintError, ValueError, TypeError, AssertionError:
            continue
    raise ToolException(f"Unknown unit {written!r}. Write its name in full, like kilometer, pound or mile/hour.")


def convert(amount: Number, source: str, target: str) -> str:
    """The answer names both units as they were read, so that a misread symbol shows."""
    old, new = find(source), find(target)
    old_name, new_name = (LABELS.get(str(unit), str(unit)).replace("_", " ") for unit in (old, new))
    try:
        # Pint counts angles and bits as plain numbers, by which 60 rpm would come to 6.28 Hz.
        if registry().get_root_units(old)[1] != registry().get_root_units(new)[1]:
            raise PintError
        result = inexact(registry().Quantity(inexact(amount), old).to(new).magnitude)
    except PintError, AssertionError:  # Pint asserts on a product with a logarithmic unit.
        raise ToolException(f"Cannot convert {old_name} to {new_name}: they measure different things.") from None
    except OverflowError, ValueError:
        raise ToolException(f"The amount is out of range for {old_name} to {new_name}.") from None
    if old.dimensionality == "[temperature]":
        if round(registry().Quantity(inexact(amount), old).to("kelvin").magnitude, 10) < 0 and "delta" not in old_name:
            raise ToolException(f"{show(amount)} {old_name} is below absolute zero, so it is no temperature.")
        result = round(result, 10)  # The scales' offsets leave 32 °F a hair above 0 °C.
    return f"{show(amount)} {old_name} = {show(float(decimal(result, 12)))} {new_name}"
