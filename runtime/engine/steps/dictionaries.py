"""The built-in dictionaries. Each reads one word, and gives its expression or None."""

import re
from collections.abc import Callable

from builder.spec.expressions import Term

PUNCTUATION = {".": "dot", ",": "comma", "!": "exclamation_mark", "?": "question_mark", ":": "colon", ";": "semicolon"}
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
GROUPED = r"[-+]?[1-9]\d{0,2}(,\d{3})+"


def term(name: str, value: object) -> Term:
    return Term(name, (Term(str(value)),))


def integer(word: str) -> Term | None:
    return term("integer", word.replace(",", "")) if re.fullmatch(rf"[-+]?\d+|{GROUPED}", word) else None


def decimal(word: str) -> Term | None:
    if re.fullmatch(rf"{GROUPED}(\.\d+)?", word):
        return term("decimal", word.replace(",", ""))
    return term("decimal", word.replace(",", ".")) if re.fullmatch(r"[-+]?\d*[.,]\d+", word) else None


def email(word: str) -> Term | None:
    return term("email", word) if len(word) < 255 and re.fullmatch(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", word) else None


def time_of_day(word: str) -> Term | None:
    found = re.fullmatch(r"(\d\d?)(?:[:h]([0-5]\d)(?::[0-5]\d)?)?(am|pm|h)?", word.lower())
    if not found or not (found[2] or found[3]):
        return None
    hour, half = int(found[1]), found[3] in ("am", "pm")
    if hour > (12 if half else 23):
        return None
    return term("time", f"{hour % 12 + 12 * (found[3] == 'pm') if half else hour:02}:{found[2] or '00'}")


def ordinal_number(word: str) -> Term | None:
    if word.lower() in ORDINALS:
        return term("ordinal_number", ORDINALS.index(word.lower()) + 1)
    found = re.fullmatch(r"(\d+)(st|nd|rd|th)", word.lower())
    return term("ordinal_number", found[1]) if found else None


def punctuation(word: str) -> Term | None:
    return term("punctuation", PUNCTUATION[word]) if word in PUNCTUATION else None


BUILT_IN: dict[str, Callable[[str], Term | None]] = {
    "integer": integer,
    "decimal": decimal,
    "email": email,
    "time": time_of_day,
    "ordinal_number": ordinal_number,
    "punctuation": punctuation,
}
