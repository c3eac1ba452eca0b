"""The keywords of a text, in any language: its words, and short runs of their letters.

The runs stand in for a stemmer, find the parts of compounds, forgive typing errors, and cut up scripts that have no
spaces. Passages store their terms, so a change here needs a migration that makes them again.
"""

import unicodedata
import zlib
from collections import Counter
from functools import lru_cache

import regex

COUNT_BITS = 4
MOST = 2**COUNT_BITS - 1
SYLLABLES = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}"
UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
WORD = regex.compile(
    rf"(?V1)([{SYLLABLES}]{{1,100}})|([[{UNSPACED}]&&\w]{{1,100}})|([\w--[_{SYLLABLES}{UNSPACED}]]{{1,100}})"
)
UNSEEN = regex.compile(r"[\p{Cf}--\u200b]|\N{ARABIC TATWEEL}", regex.V1)
ACCENTS = regex.compile(r"[\p{Mn}&&[\p{Inherited}\p{Hebrew}\p{Arabic}]]", regex.V1)
ALIKE = str.maketrans("ıđłøةىیک", "idloهييك")  # noqa: RUF001


def runs(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(max(len(text) - length, 0) + 1)]


@lru_cache(50_000)
def terms_of_word(syllables: str, unspaced: str, word: str) -> tuple[int, ...]:
    if syllables:
        terms = [*syllables, *runs(syllables, 2)]
    elif unspaced:
        terms = [*runs(unspaced, 2), *runs(unspaced, 4)]
    else:
        plain = ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(ALIKE)
        terms = [f"={word}", *runs(f" {plain} ", 4)]
    return tuple(zlib.crc32(term.encode()) & ~MOST for term in terms)


def terms_of(text: str) -> list[int]:
    """32 bits for each distinct term: its hash, and in the last `COUNT_BITS` how often it occurs."""
    words = WORD.findall(unicodedata.normalize("NFKC", UNSEEN.sub("", text)).casefold())
    counts = Counter(term for word in words for term in terms_of_word(*word))
    return [term | min(count, MOST) for term, count in counts.items()]
