"""The calculator's functions. A Fraction is exact; a float is good to about 15 digits."""

import math
import sys
from collections.abc import Callable
from decimal import Context, Decimal, Overflow, Underflow
from fractions import Fraction

from runtime.tools.failures import ToolException

Number = Fraction | float

MAX_DIGITS = 3000
MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
MAX_FACTORIAL = 1000
MAX_ANGLE = 10**6


def bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def decimal(value: Number, digits: int = 40) -> Decimal:
    return Context(prec=digits).divide(*value.as_integer_ratio())


def settled(value: Number) -> Fraction:
    """The value without a float's last-digit noise, which would make floor(log(1000, 10)) come to 2."""
    if isinstance(value, Fraction):
        return value
    if abs(value) >= 10**15:
        raise ToolException("An approximate number this large has no exact whole part to round or divide.")
    return Fraction(decimal(value, 15))


def inexact(value: Number | Decimal) -> float:
    if value and not sys.float_info.min <= abs(float(value)) < math.inf:
        raise OverflowError
    return float(value)


def whole(value: Number, limit: float = math.inf) -> int:
    value = settled(value)
    if value.denominator != 1:
        raise ToolException(f"A whole number is needed in place of {decimal(value, 15)}.")
    if abs(value.numerator) > limit:
        raise ToolException(f"An argument is too large: this function takes up to {limit}.")
    return value.numerator


def power(base: Number, exponent: Number) -> Number:
    if base == 0 or exponent == 0:
        return Fraction(0) ** ((exponent > 0) - (exponent < 0))
    if base < 0 and exponent % 1:
        raise ToolException("The result is a complex number. For a real odd root, write root(-8, 3).")
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        if exponent.denominator == 1 and (bits(base) - 1) * abs(exponent) <= MAX_BITS:
            return base**exponent.numerator
        if exponent == Fraction(1, 2):
            square_root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
            if square_root**2 == base:
                return square_root
    if not -(10**20) <= exponent <= 10**20:  # It would magnify the rounding of the base into the digits shown.
        raise OverflowError
    try:
        return inexact(Context(prec=40, traps=[Overflow, Underflow]).power(decimal(base), decimal(exponent)))
    except Overflow, Underflow:
        raise OverflowError from None


def root(value: Number, degree: Number) -> Number:
    return -power(-value, 1 / degree) if value < 0 and degree % 2 == 1 else power(value, 1 / degree)


def rounded(value: Number, places: Number = Fraction(0)) -> Fraction:
    """Halves round away from zero, as on an invoice."""
    scale = Fraction(10) ** whole(places, MAX_DIGITS)
    return math.floor(abs(settled(value)) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def circular(function: Callable[[float], float], angle: Number) -> float:
    """Sine or cosine, and exactly zero where only the rounding of pi keeps it from that."""
    if not -MAX_ANGLE <= angle <= MAX_ANGLE:
        raise ToolException(f"The angle is too large for an accurate result: the limit is {MAX_ANGLE}.")
    result = function(inexact(angle))
    return 0.0 if abs(result) < math.fabs(angle) * 1e-15 else result


def tangent(angle: Number) -> float:
    if not (cosine := circular(math.cos, angle)):
        raise ValueError
    return circular(math.sin, angle) / cosine


def multiple(first: Number, *others: Number) -> int:
    result = whole(first)
    for other in others:
        result = math.lcm(result, whole(other))
        if result.bit_length() > MAX_BITS:
            raise OverflowError
    return result


def on_floats(function: Callable[..., float]) -> Callable[..., float]:
    return lambda *values: function(*map(inexact, values))


CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
FUNCTIONS: dict[str, Callable[..., Number]] = {
    "sqrt": lambda value: power(value, Fraction(1, 2)),
    "cbrt": lambda value: root(value, Fraction(3)),
    "root": root,
    "pow": power,
    "exp": lambda value: power(Fraction("2.718281828459045235360287471352662497757"), value),
    "ln": lambda value: math.log(inexact(value)),
    "sin": lambda angle: circular(math.sin, angle),
    "cos": lambda angle: circular(math.cos, angle),
    "tan": tangent,
    **{name: on_floats(getattr(math, name)) for name in ("log", "log10", "log2", "hypot", "degrees", "radians")},
    **{name: on_floats(getattr(math, name)) for name in ("asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh")},
    "abs": abs,
    "round": rounded,
    "floor": lambda value: math.floor(settled(value)),
    "ceil": lambda value: math.ceil(settled(value)),
    "trunc": lambda value: math.trunc(settled(value)),
    "min": min,
    "max": max,
    "percent": lambda value: value / 100,
    "factorial": lambda count: math.factorial(whole(count, MAX_FACTORIAL)),
    "comb": lambda count, chosen: math.comb(whole(count, 10**9), whole(chosen, MAX_FACTORIAL)),
    "perm": lambda count, chosen: math.perm(whole(count, 10**9), whole(chosen, MAX_FACTORIAL)),
    "gcd": lambda first, *others: math.gcd(whole(first), *map(whole, others)),
    "lcm": multiple,
}
