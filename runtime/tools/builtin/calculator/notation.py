"""Read arithmetic as people and models write it, and refuse what has two readings."""

import ast
import re
from fractions import Fraction

from runtime.tools.builtin.calculator.functions import CONSTANTS, FUNCTIONS, MAX_DIGITS
from runtime.tools.failures import ToolException

SYMBOLS = str.maketrans(
    {
        "\N{MULTIPLICATION SIGN}": "*",
        "·": "*",
        "÷": "/",
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "π": "pi",
        "^": "**",
    }
)
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
NUMBER = r"(?<![\w.])((?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?)"
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\bmath\.", ""),
        (r"(?<=[\d)]) x |(?<=\d)(?<!\b0)x(?=\d)", "*"),
        (rf"√ ?{NUMBER}", r" sqrt(\1)"),
        (r"√", " sqrt"),
        (rf"{NUMBER}!", r"factorial(\1)"),
        (rf"{NUMBER} ?(?:°|deg(?:rees?)?\b)", r"radians(\1)"),
        (rf"{NUMBER} ?(?:%|percent) ?of\b", r"percent(\1)*"),
        (rf"{NUMBER} ?%(?= ?(?:$|[*/),]))", r"percent(\1)"),
        (r"\bmod\b(?!\()", "%"),
    ]
]
POWER = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
BRACKET_OR_THOUSANDS = re.compile(r"(\w*) ?\(|\)|(?<![\w.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
UNCLEAR_PERCENT = re.compile(rf"% ?[+-]|(?:/|\*\*) ?{NUMBER} ?(?:%|percent) ?of\b")
TOKEN = re.compile(rf"{NUMBER}|[-+*/%(), ]+|(?P<name>[a-z]\w*|.)")
LISTS = {"min", "max", "pow", "gcd", "lcm", "comb", "perm", "hypot", "atan2"}
HOW = "Write it like 2 * (3 + 4.5)^2, with * for every product, a point for decimals and no leading zeros."


def parse(written: str) -> ast.expr:
    """The expression's tree, with each number as an exact fraction."""
    text = POWER.sub(lambda power: f"^({power[0].translate(SUPERSCRIPTS)})", written).lower().translate(SYMBOLS)
    if "," in text:
        text = without_thousands(text)
    if "%" in text or "percent" in text:
        refuse_unclear_percent(bool(UNCLEAR_PERCENT.search(text)))
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    text = text.strip()
    for token in TOKEN.finditer(text):
        if (name := token["name"]) and name not in FUNCTIONS and name not in CONSTANTS:
            raise ToolException(f"Unknown name or symbol {name!r}. {HOW} Known: {', '.join([*CONSTANTS, *FUNCTIONS])}.")
    try:
        tree = ast.parse(text, mode="eval").body
    except SyntaxError, RecursionError, MemoryError:
        raise ToolException(f"The expression is malformed or nested too deeply. {HOW}") from None
    for node in ast.walk(tree):
        match node:
            case ast.Constant():
                node.value = exact(text[node.col_offset : node.end_col_offset])  # type: ignore[assignment]
            case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Call(ast.Name("percent"))):
                refuse_unclear_percent(text[left.col_offset : left.end_col_offset] != "1")
            case ast.Tuple():
                raise ToolException(f"Give one expression, without stray commas. {HOW}")
    return tree


def refuse_unclear_percent(unclear: bool) -> None:
    if unclear:
        raise ToolException("This % is ambiguous. Write 100 * (1 + 0.1), (10% of 50), or 7 % (-3) for a remainder.")


def exact(number: str) -> Fraction:
    if abs(int(number.partition("e")[2] or 0)) > MAX_DIGITS:
        raise ToolException(f"A number is too large or too small: the limit is {MAX_DIGITS} digits.")
    return Fraction(number)


def without_thousands(text: str) -> str:
    """Drop the commas of 1,000 wherever they cannot be separating a function's arguments."""
    inside = [""]

    def replace(found: re.Match[str]) -> str:
        if found[0].endswith("("):
            inside.append(found[1])
        elif found[0] == ")":
            del inside[max(1, len(inside) - 1) :]
        elif inside[-1] not in {*LISTS, "round", "log", "root"}:
            return found[0].replace(",", "")
        # As one number, the 2,100 of pow(2,100) would leave the function short of arguments.
        elif not (inside[-1] in LISTS and text[found.start() - 1] + text[found.end() :][:1] == "()"):
            raise ToolException(
                f"{found[0]} is ambiguous in {inside[-1]}(). Drop thousands separators; put a space between arguments."
            )
        return found[0]

    return BRACKET_OR_THOUSANDS.sub(replace, text)


def has_log_without_base(tree: ast.expr) -> bool:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return any(ast.unparse(call.func) == "log" and len(call.args) == 1 for call in calls)
