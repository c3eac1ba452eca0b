import asyncio

from langchain_core.tools import tool

from runtime.tools.builtin.calculator import arithmetic, notation, units
from runtime.tools.failures import ToolException

MAX_LENGTH = 1000


@tool
async def calculator(expression: str) -> str:
    """Calculate with + - * / ^ %, pi, e, sqrt, ln, log10, sin (radians), round, min, max and the like.
    Also converts units, as in "5 km to miles"."""
    if len(expression) > MAX_LENGTH:
        raise ToolException(f"The expression is longer than {MAX_LENGTH} characters. Calculate it in parts.")
    text = " ".join(expression.split()).rstrip("=? ")
    if conversion := units.split(text):
        amount, source, target = conversion
        value = arithmetic.calculate(notation.parse(amount))
        # The first conversion loads the unit definitions, which would stall the event loop.
        return await asyncio.to_thread(units.convert, value, source, target)
    tree = notation.parse(text)
    answer = arithmetic.show(arithmetic.calculate(tree))
    if "log" in text.lower() and notation.has_log_without_base(tree):
        return f"{answer} (log is the natural logarithm; log10 is base 10)"
    return answer
