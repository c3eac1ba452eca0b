from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from builder.spec.base import Name, Numeric, Spec, labelled, worded
from builder.spec.expressions import Expressions
from builder.spec.patterns import Pattern
from builder.spec.step import BaseStep, Language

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
Correction = Annotated[
    Literal["contractions", "accents", "symbols", "typos", "merged_words", "sound"],
    labelled(
        "Correction",
        contractions="English contractions: don't as do not",
        accents="Accents: café as cafe",
        symbols="Symbols in a word: e-mail as email",
        typos="Typos: helo as hello",
        merged_words="Merged words: thankyou as thank you",
        sound="English words that sound alike: telefone as telephone",
    ),
]


class Word(Spec):
    model_config = worded("Word or phrase", "{text}", "means {expressions}")
    text: Name = Field(title="Word or phrase", description="Letter case does not matter.")
    expressions: Expressions = Field(title="Means", min_length=1, description="Such as greeting(hello).")
    language: Language = ""


class WordPattern(Spec):
    model_config = worded("Regular expression", "A word that matches {pattern}", "means {expressions}")
    pattern: Pattern = Field(title="Regular expression", min_length=1, description="It must match a whole word.")
    expressions: Expressions = Field(
        title="Means", min_length=1, description="Such as order_number(*), where * becomes the word."
    )
    language: Language = ""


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
    corrections: list[Correction] = Field(
        [], title="Corrections", description="Ways to read an unknown word as one of the words above."
    )
    typo_distance: Annotated[int, Numeric] = Field(
        2, ge=1, le=5, title="Typos in one word", description="At most so many, and less than half of its letters."
    )
    append_expressions: bool = Field(
        True, title="Keep earlier meanings", description="If off, these replace those of an earlier parser."
    )
    trim_spaces: bool = Field(
        False, title="Trim spaces", description="Later steps read the message without outer or repeated spaces."
    )
