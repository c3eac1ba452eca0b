"""What can be said of a text by counting its words."""

import math
import unicodedata
from collections import Counter
from functools import cache

import regex
import sentencex
import stop_words

from runtime.tools.builtin import paging

WORD = regex.compile(r"\w+(?:['\N{RIGHT SINGLE QUOTATION MARK}-]\w+|(?<=\d)[.,]\d+)*")
INVISIBLE = regex.compile(r"[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
WORDS_A_MINUTE = 230
# The library's English list would also drop words like fire, computer and test.
ENGLISH = """
    a about after again all also am an and any are as at be because been before being between both but by can can't
    could did didn't do does doesn't don't during each few for from had has have he her here him his how i i'm if in
    into is isn't it it's its just many may me might more most much must my no nor not now of off on once one only or
    other our out over own same she should so some such than that the their them then there these they this those
    through to too under until up us very was we were what when where which while who why will with would you your
"""


def run(operation: str, text: str, count: int, offset: int) -> str:
    match operation:
        case "key_sentences":
            result = key_sentences(normalized(text), count)
        case "keywords":
            result = ", ".join(f"{word} ({times})" for word, times in keywords(normalized(text)).most_common(count))
        case "statistics":
            result = statistics(text)
        case _:
            result = normalized(text)
    return paging.part(result, offset) or "There are no such words in the text."


def normalized(text: str) -> str:
    """Composed characters, no invisible ones, single spaces, and one empty line between paragraphs."""
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", INVISIBLE.sub("", text)).splitlines())
    return regex.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


@cache
def common_words() -> dict[str, set[str]]:
    others = {code: set(stop_words.get_stop_words(code)) for code in stop_words.LANGUAGE_MAPPING if code != "en"}
    return {"en": set(ENGLISH.split()), **others}


def language_of(words: list[str]) -> str:
    """The language whose common words occur most."""
    return max(common_words(), key=lambda code: sum(map(common_words()[code].__contains__, words[:2000])))


def sentences_of(text: str) -> list[str]:
    found = sentencex.segment(language_of(words_of(text)), text)
    return [" ".join(sentence.split()) for sentence in found if WORD.search(sentence)]


def keywords(text: str) -> Counter[str]:
    words = words_of(text)
    common = common_words()[language_of(words)]
    return Counter(word for word in words if word not in common and len(word) > 1 and not word[0].isdigit())


def key_sentences(text: str, count: int) -> str:
    """The sentences richest in the text's keywords, in their own order."""
    weights, sentences = keywords(text), list(dict.fromkeys(sentences_of(text)))

    def weight(sentence: str) -> float:
        words = words_of(sentence)
        return sum(weights[word] for word in words) / math.sqrt(len(words))

    chosen = set(sorted(sentences, key=weight, reverse=True)[:count])
    return "\n".join(sentence for sentence in sentences if sentence in chosen)


def statistics(text: str) -> str:
    clean = normalized(text)
    words, sentences = words_of(clean), sentences_of(clean)
    figures = {
        "Characters": len(text),
        "Words": len(words),
        "Different words": len(set(words)),
        "Sentences": len(sentences),
        "Paragraphs": clean.count("\n\n") + 1,
        "Words a sentence": round(len(words) / max(len(sentences), 1), 1),
        "Minutes to read": math.ceil(len(words) / WORDS_A_MINUTE),
    }
    return "\n".join(f"{name}: {figure}" for name, figure in figures.items())
