import asyncio
import contextlib
import operator
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from runtime.tools.builtin.calculator.tool import calculator
from runtime.tools.failures import ToolException

ANSWERS = {
    "17*23": "391",
    "1234 * 567": "699678",
    "0.1+0.2": "0.3",
    "1/3": "0.333333333333333",
    "1/3*3": "1",
    "2^100 + 1": "1267650600228229401496703205377",
    "12345678901234567890.25 * 2 + 0.01": "24691357802469135780.51",
    "2*3^2": "18",
    "2^3^2": "512",
    "-2^2": "-4",
    "2**-2": "0.25",
    "10 % 3 + 7 mod 4 + 7 // 2": "7",
    "6 \N{MULTIPLICATION SIGN} 4 ÷ 3 \N{MINUS SIGN} 1 =": "7",
    "3 x 4": "12",
    "5² + √16 + 3!": "35",
    "PI": "3.14159265358979",
    "ln(E)": "1",
    "math.sqrt(2)^2": "2",
    "sqrt(10^40)": "100000000000000000000",
    "cbrt(-27) + root(32, 5)": "-1",
    "exp(1)": "2.71828182845905",
    "log10(1000) + log2(8)": "6",
    "floor(log(1000, 10))": "3",
    "log(100)": "4.60517018598809 (log is the natural logarithm; log10 is base 10)",
    "sin(pi)": "0",
    "sin(30°) + cos(0) + tan(pi/4)": "2.5",
    "degrees(atan2(1, 1))": "45",
    "round(2.5)": "3",
    "round(-2.675, 2)": "-2.68",
    "round(1250, -2)": "1300",
    "ceil(1.2) + abs(-3)": "5",
    "max(100,200,300) - min(4, 2)": "298",
    "comb(52, 5) + gcd(12, 18) + lcm(4, 6)": "2598978",
    "15% of 80": "12",
    "200 * (1 + 5%)": "210",
    "1,000,000.5 + sqrt(10,000)": "1000100.5",
    "pow(1,100)": "1",
    "round(1000 * (1 + 0.05/365)^(365*30), 2)": "4481.23",
    "1.5e-9 / 7": "2.14285714285714e-10",
    "5 km to miles": "5 kilometer = 3.10685596119 mile",
    "1 mile in KM": "1 mile = 1.609344 kilometer",
    "100 celsius in fahrenheit": "100 °C = 212 °F",
    "32°F to C": "32 °F = 0 °C",
    "convert -40 degrees Celsius to Kelvin": "-40 °C = 233.15 kelvin",
    "-459.67 F to K": "-459.67 °F = 0 kelvin",
    "10 feet to m": "10 foot = 3.048 meter",
    "12 in in cm": "12 inch = 30.48 centimeter",
    "(1 + 1) lbs to kg": "2 pound = 0.90718474 kilogram",
    "1 gallons to liters": "1 US gallon = 3.785411784 liter",
    "36 km/h to m/s": "36 kilometer / hour = 10 meter / second",
    "1,500 kb to mb": "1500 kilobyte = 1.5 megabyte",
    "1e3 m2 to hectares": "1000 meter ** 2 = 0.1 hectare",
}
REFUSALS = {
    "1/0": "Division by zero",
    "5 % 0": "Division by zero",
    "0^-1": "Division by zero",
    "sqrt(-1)": "complex",
    "(-8)^0.5": "complex",
    "ln(0)": "Domain error",
    "asin(2)": "Domain error",
    "tan(pi/2)": "Domain error",
    "factorial(2.5)": "whole number",
    "sqrt(1, 2)": "number of arguments",
    "9**9**9": "too large",
    "factorial(10^9)": "too large",
    "round(1, -10**9)": "too large",
    "1e999999999": "too large",
    "exp(-1000)": "too small",
    "1+" * 600 + "1": "longer than",
    "(" * 300 + "1" + ")" * 300: "nested too deeply",
    "-" * 999 + "1": "nested too deeply",
    "100 + 10%": "ambiguous",
    "10% - 3": "ambiguous",
    "100 / 10% of 50": "ambiguous",
    "max(1,200, 900)": "ambiguous",
    "log(2,500)": "ambiguous",
    "1,5 + 1": "commas",
    "0,125": "commas",
    "6/2(1+2)": "every product",
    "0x10": "Unknown name",
    "open('file')": "Unknown name",
    "1 # 2": "Unknown name",
    "": "malformed",
    "5 km to kg": "different things",
    "-300 C to F": "below absolute zero",
    "-1 kelvin to celsius": "below absolute zero",
    "60 rpm to Hz": "different things",
    "1 dB km to m": "Cannot convert",
    "5 USD to EUR": "Unknown unit",
    "5 ft 3 in to cm": "Unknown name",
    "5 m^9^9^9 to km": "two units",
}


def calculate(expression):
    return asyncio.run(calculator.ainvoke({"expression": expression}))


def test_an_expression_gets_its_answer(tools):
    tools.check_answers("calculator", [({"expression": text}, answer) for text, answer in ANSWERS.items()])


def test_a_refusal_names_its_cause(tools):
    tools.check_refusals("calculator", [({"expression": text}, cause) for text, cause in REFUSALS.items()])


PIECES = [*"0129+-*/^%(),.! e²°√", "1e300", "pi", "sqrt(", "round(", "max(", "log(", " of ", " km", " to ", " C"]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gets_an_answer_or_a_refusal(text):
    with contextlib.suppress(ToolException):
        assert calculate(text)


def combine(left, sign, right):
    operation = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[sign]
    return (f"({left[0]} {sign} {right[0]})", operation(left[1], right[1])) if right[1] else left


NUMBERS = st.decimals(-(10**9), 10**9, places=3).map(lambda number: (str(number), Fraction(number)))


@given(st.recursive(NUMBERS, lambda part: st.builds(combine, part, st.sampled_from("+-*/"), part), max_leaves=8))
def test_arithmetic_agrees_with_fractions(case):
    text, value = case
    assert abs(Fraction(calculate(text)) - value) <= abs(value) / 10**14
    assert calculate(f"{text} * {value.denominator}") == str(value.numerator)
