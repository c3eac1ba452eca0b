"""From the words of a message to expressions."""

import re
import time
from collections.abc import Iterable, Iterator

from builder import limits
from builder.spec.expressions import WILDCARD, Term, parse_terms
from builder.spec.parser import ParserStep
from builder.spec.patterns import compile_pattern, in_time
from runtime.engine.state import Offer
from runtime.engine.steps.corrections import Corrections
from runtime.engine.steps.dictionaries import BUILT_IN, PUNCTUATION
from runtime.engine.steps.long_messages import without_stalling
from runtime.engine.turn import Turn

OPENING, CLOSING = "¿¡\"'“‘«(", "".join(PUNCTUATION) + "\"'”’»)…"  # noqa: RUF001
MARKS = frozenset(OPENING + CLOSING)


def tokens_of(text: str) -> Iterator[str]:
    """Words, and the punctuation around them as tokens of its own."""
    for word in text.split():
        opened = word.lstrip(OPENING)
        core = opened.rstrip(CLOSING)
        yield from word[: len(word) - len(opened)]
        if core:
            yield core
        yield from opened[len(core) :]


def folded(token: str) -> str:
    return token.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


class Dictionary:
    """Words and phrases. Letter case does not count, and neither does punctuation within a phrase."""

    def __init__(self, entries: Iterable[tuple[str, tuple[Term, ...]]]) -> None:
        self.meanings: dict[tuple[str, ...], tuple[Term, ...]] = {}
        self.longest: dict[str, int] = {}
        for text, terms in entries:
            tokens = [folded(token) for token in tokens_of(text)]
            if key := tuple(token for token in tokens if token not in MARKS) or tuple(tokens):
                self.meanings[key] = tuple(dict.fromkeys(self.meanings.get(key, ()) + terms))
                self.longest[key[0]] = max(len(key), self.longest.get(key[0], 0))

    def match(self, tokens: list[str], start: int) -> tuple[tuple[Term, ...], int] | None:
        """The meaning of the longest entry that begins at `start`, and the position after it."""
        longest, key, found = self.longest.get(folded(tokens[start]), 0), [], None
        for at in range(start, min(len(tokens), start + 4 * longest)):
            if tokens[start] in MARKS or tokens[at] not in MARKS:
                key.append(folded(tokens[at]))
                if terms := self.meanings.get(tuple(key)):
                    found = terms, at + 1
        return found


def meaning_of(offer: Offer) -> tuple[Term, ...]:
    return parse_terms(offer.expressions) or (Term("_".join(re.findall(r"\w+", offer.label.lower())) or offer.label),)


def unknown(text: str) -> Term:
    return Term("unknown", (Term(text),))


def filled(term: Term, word: str) -> Term:
    return Term(word) if term.name == WILDCARD else Term(term.name, tuple(filled(each, word) for each in term.children))


async def parse_plainly(turn: Turn) -> None:
    """For an agent with no parser: a quick reply has its meaning, and any other message is one unknown term."""
    if turn.memory.input:
        turn.memory.expressions = (
            [*meaning_of(turn.chosen)] if turn.chosen else [unknown(turn.memory.input.strip()[:100])]
        )
        keep_properties(turn)


class Parser:
    def __init__(self, spec: ParserStep) -> None:
        self.spec = spec
        self.languages = {each.language.lower() for entries in (spec.words, spec.patterns) for each in entries}
        self.readers = {"": Reader(spec, "")}

    async def __call__(self, turn: Turn) -> None:
        if self.spec.trim_spaces:
            turn.memory.input = re.sub(" {2,}", " ", turn.memory.input.strip())
        if turn.chosen:
            terms = list(meaning_of(turn.chosen))
        else:
            reader = self.reader_for(turn)
            terms = await without_stalling(turn, lambda: list(reader.parse(turn.memory.input, turn.offered)))
        if not terms and turn.memory.input and self.spec.include_unknown:
            terms = [unknown(turn.memory.input.strip()[:100])]
        if terms and terms != turn.memory.expressions:
            turn.memory.expressions = [*(turn.memory.expressions if self.spec.append_expressions else ()), *terms]
        keep_properties(turn)

    def reader_for(self, turn: Turn) -> Reader:
        language = next((each for each in turn.languages if each in self.languages), "")
        if language not in self.readers:
            self.readers[language] = Reader(self.spec, language)
        return self.readers[language]


class Reader:
    """A parser's entries for one language."""

    def __init__(self, spec: ParserStep, language: str) -> None:
        words = [each for each in spec.words if each.language.lower() in ("", language)]
        patterns = [each for each in spec.patterns if each.language.lower() in ("", language)]
        self.spec = spec
        self.dictionary = Dictionary((word.text, parse_terms(word.expressions)) for word in words)
        self.patterns = [(compile_pattern(each.pattern), parse_terms(each.expressions)) for each in patterns]
        self.built_in = [BUILT_IN[name] for name in BUILT_IN if name in spec.built_in]
        self.corrections = Corrections(spec, (word for key in self.dictionary.meanings for word in key))

    def parse(self, text: str, offers: list[Offer]) -> Iterator[Term]:
        quick_replies = Dictionary((offer.label, meaning_of(offer)) for offer in offers)
        deadline = time.thread_time() + limits.PATTERN_SECONDS + len(text) / 100_000
        tokens, at = list(tokens_of(text)), 0
        if self.spec.corrections:
            tokens = list(self.corrected(tokens, quick_replies, deadline))
        while at < len(tokens):
            found = quick_replies.match(tokens, at) or self.dictionary.match(tokens, at)
            terms, at = found or (self.read_word(tokens[at], deadline), at + 1)
            yield from terms

    def corrected(self, tokens: list[str], quick_replies: Dictionary, deadline: float) -> Iterator[str]:
        offered = {word for key in quick_replies.meanings for word in key}
        for token in tokens[: limits.CORRECTED_WORDS]:
            is_unknown = folded(token) not in offered and self.read_word(token, deadline) in ((), (unknown(token),))
            yield from (is_unknown and token not in MARKS and self.corrections.of(folded(token))) or [token]
        yield from tokens[limits.CORRECTED_WORDS :]

    def read_word(self, word: str, deadline: float) -> tuple[Term, ...]:
        for pattern, terms in self.patterns:
            if in_time(pattern.fullmatch, word, deadline):
                return tuple(filled(term, word) for term in terms)
        for read in self.built_in:
            if term := read(word):
                return (term,)
        return (unknown(word),) if self.spec.include_unknown and word not in MARKS else ()


def keep_properties(turn: Turn) -> None:
    """`property(colour(red))` sets the property colour to red. A second argument is its scope."""
    for term in turn.memory.expressions:
        if term.name == "property" and term.children and (pair := term.children[0]).children:
            scope = term.children[1].name.replace("longTerm", "long_term") if len(term.children) > 1 else "conversation"
            turn.set_property(pair.name, pair.children[0].name, scope)
