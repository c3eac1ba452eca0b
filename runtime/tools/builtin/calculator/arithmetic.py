"""Work out a parsed expression, checking the size of every step so that none can take long."""

import ast
import operator
from collections.abc import Callable
from fractions import Fraction

from runtime.tools.builtin.calculator.functions import (
    CONSTANTS,
    FUNCTIONS,
    MAX_BITS,
    MAX_DIGITS,
    Number,
    bits,
    decimal,
    inexact,
    power,
    settled,
)
from runtime.tools.failures import ToolException

OPERATORS: dict[type[ast.AST], Callable[..., Number]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda left, right: settled(left) // settled(right),
    ast.Mod: lambda left, right: left - right * (settled(left) // settled(right)),
    ast.Pow: power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def calculate(tree: ast.expr) -> Number:
    try:
        return evaluate(tree)
    except ZeroDivisionError:
        raise ToolException("Division by zero.") from None
    except OverflowError:
        raise ToolException(
            f"A number is too large or too small: exact ones have up to {MAX_DIGITS} digits, others reach 1e±308."
        ) from None
    except RecursionError:
        raise ToolException("The expression is nested too deeply. Calculate it in parts.") from None


def evaluate(node: ast.expr) -> Number:
    match node:
        case ast.Constant():
            return bounded(node.value)  # type: ignore[arg-type]
        case ast.Name(name) if name in CONSTANTS:
            return CONSTANTS[name]
        case ast.UnaryOp(op, operand):
            return OPERATORS[type(op)](evaluate(operand))
        case ast.BinOp(left, op, right):
            first, second = evaluate(left), evaluate(right)
            if type(first) is not type(second) and not isinstance(op, ast.Pow):
                inexact(first), inexact(second)  # Python would turn a tiny fraction into 0.0 without a word.
            result = OPERATORS[type(op)](first, second)
            if isinstance(op, ast.Mult | ast.Div) and first and second and not result:
                raise OverflowError
            return bounded(result)
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            values = [evaluate(argument) for argument in arguments]
            try:
                return bounded(FUNCTIONS[name](*values))
            except TypeError:
                raise ToolException(f"Wrong number of arguments for {name}().") from None
            except ValueError:
                raise ToolException(f"Domain error: {name}({', '.join(map(show, values))}) is undefined.") from None
    raise ToolException("Write * for every product, as in 2 * (3 + 4), and brackets after a function, as in sqrt(2).")


def bounded(value: Number) -> Number:
    if isinstance(value, int):
        value = Fraction(value)
    if isinstance(value, Fraction) and bits(value) <= MAX_BITS:
        return value
    return inexact(value)


def show(value: Number) -> str:
    """Whole numbers and short decimals in full, anything else to 15 significant digits."""
    if isinstance(value, Fraction):
        if value.denominator == 1:
            return str(value)
        if 10**20 % value.denominator == 0:
            return f"{decimal(value, MAX_DIGITS + 21):f}"
    number = decimal(value, 15).normalize()
    return f"{number:f}" if -7 < number.adjusted() < 15 else f"{number:e}"
