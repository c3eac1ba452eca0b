"""Reading a word that no dictionary knows as one that they do."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from anyascii import anyascii
lazy import jellyfish

from builder import limits
from builder.spec.parser import ParserStep

CONTRACTIONS = {
    "can't": "can not", "cannot": "can not", "won't": "will not", "shan't": "shall not", "let's": "let us",
    "n't": " not", "'m": " am", "'re": " are", "'s": " is", "'ve": " have", "'ll": " will", "'d": " would",
}  # fmt: skip
CONTRACTED = re.compile(f"({'|'.join(CONTRACTIONS)})$")
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
SHORTEST_SOUND = 3


class Corrections:
    """`words` are folded, and in the order of their dictionary: of two that fit alike, the earlier wins."""

    def __init__(self, spec: ParserStep, words: Iterable[str]) -> None:
        self.spec, self.words = spec, dict.fromkeys(words)

    def of(self, word: str) -> list[str] | None:
        """The known words to read in its place."""
        if word in self.words or len(word) > limits.CORRECTED_WORD_CHARACTERS:
            return None
        return next((words for words in self.guesses(word) if any(each in self.words for each in words)), None)

    def guesses(self, word: str) -> Iterator[list[str]]:
        """The surest first."""
        wanted = self.spec.corrections
        if "contractions" in wanted:
            yield CONTRACTED.sub(lambda found: CONTRACTIONS[found[1]], word).split()
        if "accents" in wanted:
            yield from ([anyascii(word)], [anyascii(word.translate(UMLAUTS))])
        if "symbols" in wanted:
            yield [re.sub(r"[\W_]", "", word)]
        if "typos" in wanted:
            yield self.nearest(word)
        if "merged_words" in wanted:
            yield self.split(word)
        if "sound" in wanted and len(sound := jellyfish.metaphone(word)) >= SHORTEST_SOUND:
            yield self.by_sound.get(sound, [])

    def nearest(self, word: str) -> list[str]:
        """Less than half of a word may change, or "no" would be a slip for "hi"."""
        best, least = [], self.spec.typo_distance + 1
        for known in self.words:
            if abs(len(known) - len(word)) < least:
                distance = jellyfish.damerau_levenshtein_distance(word, known)
                if distance < least and 2 * distance < max(len(word), len(known)):
                    best, least = [known], distance
        return best

    def split(self, word: str) -> list[str]:
        """Known words that spell it together, the longest first."""
        rests: dict[int, list[str]] = {len(word): []}
        for start in reversed(range(len(word))):
            if end := next((end for end in rests if word[start:end] in self.words), None):
                rests[start] = [word[start:end], *rests[end]]
        return rests.get(0, [])

    @cached_property
    def by_sound(self) -> dict[str, list[str]]:
        return {jellyfish.metaphone(word): [word] for word in reversed(self.words)}
