"""Telling a key from an ordinary value, for every importer."""

import re
from collections.abc import Iterator

from yarl import URL

PASSWORD = re.compile(
    r"pass(words?|wd|phrase|code|wort)$|pwd$|kennwort$|motdepasse$|contrasen?a$|senha$|wachtwoord$|haslo$|parola$"
    r"|^(x|user|admin|api|auth|db|ftp|smtp|proxy|card)?(pass|pw|pin|pincode)$"
)
SURE = re.compile(
    r"(api|access|secret|private|subscription|app|auth|license|functions|signing|master)keys?$|appid$|secrets?$"
    rf"|{PASSWORD.pattern}|authori[sz]ation$|geheimnis$|secreto$|(api|zugangs)schlu?e?ssel$"
    r"|(?<!page)(?<!next)token$|(^|api|access|auth)tokens$|auth$|authentication$|bearer$|jwt$|credentials?$|^cookie$"
)
LIKELY = re.compile(r"(?<!sort)(?<!partition)(?<!cache)(?<!idempotency)keys?$|(^|auth|access)code$|sig$|signature$")
"""Names under which a value is a key if it looks random."""
PUBLIC = re.compile(r"(id|hash|sha\d*|checksum|etag|version|sku|code|key)s?$")
"""Names under which even a long random value is none, unless one of the above says so."""
PLAIN_HEADER = re.compile(
    r"^(accept|content|cache|if)|(agent|version|revision|beta|date|host|origin|referer|prefer|region|model|tenant|id)$"
)
SHAPE = re.compile(
    r"(?<![A-Za-z0-9])(?:[sr]k[-_]|xox[a-z]-|gh[pousr]_|github_pat_|hf_|AIza|eyJ)(?=[\w.-]{0,200}\d)[\w-]{16,}+(?:\.[\w-]{8,}+)*+"
    r"|(?<!\d)\d{6,12}:[\w-]{30,}+"
)
"""The keys of well-known services, wherever they stand."""
LABELLED = re.compile(r"""\b((?:api )?[\w-]{1,40}+)["']?+ ?[:=] ?["']?+(?:Bearer )?([\w+/=-]{12,}+)""", re.IGNORECASE)
SWITCHES = ("", "true", "false", "null", "none", "yes", "no")


def letters_of(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def is_named_like_key(name: str) -> bool:
    return bool(SURE.search(letters_of(name)))


def is_random(text: str) -> bool:
    """Unlike words and numbers that somebody put together, such as SUMMER-SALE-2024-EU or createdAt2024."""
    if not re.fullmatch(r"[!-~]{12,}", text) or not (parts := re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text)):
        return False
    is_no_word = any(re.search(r"\D{15}|\d{9}|[^\daeiouy]{6}", part.lower()) for part in parts)
    changes = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", text))
    return is_no_word or changes > 3 or sum(map(len, parts)) < 2.5 * len(parts)


def is_opaque(text: str) -> bool:
    """Whether it is a key by its looks alone. Twenty-four hex digits are a database's id."""
    if not re.fullmatch(r"[\w-]{24,500}={0,2}", text, re.ASCII) or re.fullmatch(r"[0-9a-f]{24}|\d+|\D+", text):
        return False
    return is_random(text) and bool(re.search(r"[A-Za-z0-9]{16}", text))


def is_key(name: str, value: str) -> bool:
    if value.strip().lower() in SWITCHES:
        return False
    if is_named_like_key(name) or SHAPE.fullmatch(value):
        return True
    if LIKELY.search(letters := letters_of(name)):
        return is_random(value)
    is_one_word = bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9]{12,23}=*", value))
    return (is_opaque(value) or (is_one_word and is_random(value))) and not PUBLIC.search(letters)


def is_key_parameter(name: str, value: str) -> bool:
    """In a query or a header, a long `key` is one even if it is made of words."""
    return is_key(name, value) or (letters_of(name) in ("key", "xkey") and bool(re.fullmatch(r"\S{16,}", value)))


def is_key_header(name: str, value: str) -> bool:
    """A service may call its header anything. Nothing is lost by a wrong guess, as the secret is sent in its place."""
    is_like_password = re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[^\s/]{8,}", value)
    return is_key_parameter(name, value) or bool(is_like_password and not PLAIN_HEADER.search(letters_of(name)))


def is_key_segment(segment: str) -> bool:
    """Of a path: a webhook's address is often a key itself."""
    is_mixed = re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])[\w-]{24,}", segment, re.ASCII)
    return is_opaque(segment) or bool(is_mixed and is_random(segment))


def in_address(address: URL) -> Iterator[str]:
    yield from filter(is_key_segment, address.parts)
    yield from (value for name, value in address.query.items() if is_key_parameter(name, value))
    yield from SHAPE.findall(address.path)


def in_prose(text: str) -> Iterator[str]:
    yield from SHAPE.findall(text)
    yield from (value for name, value in LABELLED.findall(text) if is_named_like_key(name) and is_random(value))
