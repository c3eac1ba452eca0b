"""Text as search compares it: words without case or accents, so that both databases find the same."""

import re
import unicodedata

import regex

from runtime.knowledge.terms import ACCENTS, ALIKE, SYLLABLES, UNSEEN, UNSPACED

PLAIN_WORD = re.compile(r"[a-z0-9]{1,100}")
# In scripts without spaces each letter is a word, and so a search for several is a search for a phrase.
WORD = regex.compile(rf"(?V1)[[{SYLLABLES}{UNSPACED}]&&\w]|[\w--[_{SYLLABLES}{UNSPACED}]]{{1,100}}")
TERM = re.compile(r'["“”„]([^"“”„]+)["“”]|(\S+)')
SHORTEST_PREFIX = 4


def words_of(text: str) -> str:
    """With a space between them."""
    if text.isascii():
        return " ".join(PLAIN_WORD.findall(text.lower()))
    bare = ACCENTS.sub("", unicodedata.normalize("NFKD", UNSEEN.sub("", text)).casefold()).translate(ALIKE)
    return " ".join(WORD.findall(unicodedata.normalize("NFC", bare)))


class Term:
    """Words that must follow each other. The last may be only the start of one, unless it is short or in quotes."""

    def __init__(self, words: str, *, quoted: bool) -> None:
        self.words = words
        self.is_prefix = not quoted and len(words.rpartition(" ")[2]) >= SHORTEST_PREFIX
        self.spaced = f" {words}" if self.is_prefix else f" {words} "

    def is_in(self, words: str) -> bool:
        return self.spaced in f" {words} "


def terms_of(query: str) -> list[Term]:
    found = ((words_of(phrase or word), bool(phrase)) for phrase, word in TERM.findall(query))
    return [Term(words, quoted=quoted) for words, quoted in dict.fromkeys(found) if words]
