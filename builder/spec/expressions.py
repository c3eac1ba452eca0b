"""Expressions: what the parser makes of a message and what rules match, such as `greeting(hello), integer(5)`."""

import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from builder import limits
from builder.spec.base import Text

WILDCARD = "*"


class Term(NamedTuple):
    name: str
    children: tuple[Term, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.children))})" if self.children else self.name


def parse_terms(text: str) -> tuple[Term, ...]:
    """Raises `ValueError` with the reason if the brackets do not pair up."""
    levels: list[list[Term]] = [[]]
    previous = ","
    for token in filter(None, map(str.strip, re.split(r"([(),])", text))):
        if token == "(":
            if previous in ("(", ")", ","):
                raise ValueError('has a "(" with no name before it')
            if len(levels) > limits.NESTING:
                raise ValueError(f"is nested more than {limits.NESTING} levels deep")
            levels.append([])
        elif token == ")":
            if len(levels) == 1:
                raise ValueError('has a ")" that closes nothing')
            children = levels.pop()
            levels[-1][-1] = Term(levels[-1][-1].name, tuple(children))
        elif token != ",":
            if previous == ")":
                raise ValueError(f'needs a comma before "{token}"')
            levels[-1].append(Term(token))
        previous = token
    if len(levels) > 1:
        raise ValueError('has a "(" that is never closed')
    return tuple(levels[0])


def matches(pattern: Term, term: Term) -> bool:
    """A `*` in the pattern stands for any one term. One that a user typed is only text."""
    if pattern.name == WILDCARD:
        return True
    return (
        pattern.name.casefold() == term.name.casefold()
        and len(pattern.children) == len(term.children)
        and all(map(matches, pattern.children, term.children, strict=True))
    )


def likely_places(terms: Sequence[Term], pattern: Term) -> Sequence[int]:
    """Where its name and that of its first child fit. On a long message this is far quicker than `matches`."""
    if pattern.name == WILDCARD:
        return range(len(terms))
    name, inner = pattern.name.casefold(), pattern.children[0].name.casefold() if pattern.children else WILDCARD
    return [
        at
        for at, (own, children) in enumerate(terms)
        if (inner == WILDCARD or (children and children[0].name.casefold() == inner)) and own.casefold() == name
    ]


def holds_run(terms: Sequence[Term], run: Sequence[Term]) -> bool:
    """Whether `run` matches terms that stand next to each other, in that order."""
    starts = (at for at in (likely_places(terms, run[0]) if run else [0]) if at + len(run) <= len(terms))
    return any(all(map(matches, run, terms[at : at + len(run)], strict=True)) for at in starts)


def checked(text: str) -> str:
    parse_terms(text)
    return text


Expressions = Annotated[Text, AfterValidator(checked), Field(json_schema_extra={"suggest": "meanings"})]
