from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from builder.spec.base import Name, Spec, labelled, worded
from builder.spec.expressions import Expressions
from builder.spec.patterns import Pattern
from builder.spec.step import BaseStep

BuiltIn = Annotated[
    Literal["integer", "decimal", "email", "time", "ordinal_number", "punctuation"],
    labelled(
        "Built-in dictionary",
        integer="Whole numbers: integer(5)",
        decimal="Decimal numbers: decimal(2.5)",
        email="Email addresses: email(…)",
        time="Times of day: time(14:30)",
        ordinal_number="Ordinals such as 2nd or second: ordinal_number(2)",
        punctuation="Punctuation: punctuation(question_mark)",
    ),
]


class Word(Spec):
    model_config = worded("Word or phrase", "{text}", "means {expressions}")
    text: Name = Field(title="Word or phrase", description="Letter case does not matter.")
    expressions: Expressions = Field(title="Means", min_length=1, description="Such as greeting(hello).")


class WordPattern(Spec):
    model_config = worded("Regular expression", "A word that matches {pattern}", "means {expressions}")
    pattern: Pattern = Field(title="Regular expression", min_length=1, description="It must match a whole word.")
    expressions: Expressions = Field(
        title="Means", min_length=1, description="Such as order_number(*), where * becomes the word."
    )


class ParserStep(BaseStep):
    """Turns the words of a message into meanings that rules can match."""

    model_config = ConfigDict(title="Parser")
    type: Literal["parser"] = "parser"
    words: list[Word] = Field([], title="Words and phrases", description="The longest match wins.")
    patterns: list[WordPattern] = Field([], title="Regular expressions")
    built_in: list[BuiltIn] = Field([], title="Built-in dictionaries")
    include_unknown: bool = Field(
        True, title="Keep unknown words", description="As unknown(word). If off, rules see only the words known here."
    )
