"""Takes text, links and metadata out of a fetched page."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from builder.errors import PlatformError
from runtime.tools.builtin import paging
from runtime.tools.builtin.scraper.text import text_of

NAVIGATION = "nav, body > footer, [role=navigation]"
FURNITURE = f"{NAVIGATION}, [hidden]:not([hidden=until-found])"


def read(url: str, content_type: str, body: bytes, extract: str, selector: str, offset: int) -> str:
    kind = content_type.partition(";")[0].strip()
    if kind and not re.search(r"^text/|[/+](json|xml|yaml|javascript)$", kind):
        raise PlatformError(f"This is a file of the type {kind[:100]}, not a page of text.")
    source = html_to_unicode(content_type, body)[1]
    if kind and "html" not in kind:
        if selector or extract != "text":
            raise PlatformError(f"This is {kind[:100]}, not HTML. Call again with only `url` to get its text.")
        return paging.part(source, offset) or "The page is empty."
    try:
        page = LexborHTMLParser(source)
    except SelectolaxError:  # Any text is HTML, so nothing else makes it fail.
        raise MemoryError from None
    if extract == "metadata":
        return paging.part(metadata(page, url), offset)
    if extract == "links":
        return links(page, url, select(page, selector or "html"), offset)
    if selector:
        texts = (text_of(node) or node.html or "" for node in select(page, selector))
        return paging.part("\n\n".join(texts), offset)
    return paging.part(main_text(page), offset)


def select(page: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        found = page.css(selector)
    except SelectolaxError:
        raise PlatformError(f"{selector!r} is not a valid CSS selector.") from None
    if not found:
        raise PlatformError(f"Nothing on the page matches {selector!r}. Leave `selector` out to read all of it.")
    return found


def title_of(page: LexborHTMLParser) -> str:
    return " ".join(title.text().split()) if (title := page.css_first("head title")) else ""


def main_text(page: LexborHTMLParser) -> str:
    for node in page.css(FURNITURE):
        node.decompose(recursive=False)
    if not (page.body and (text := text_of(page.body))):
        raise PlatformError("The page has no text. It may need JavaScript, which this tool does not run.")
    return f"{title_of(page)}\n\n{text}".strip()


def absolute(base: str, address: str | None) -> str:
    with suppress(ValueError):
        return urljoin(base, (address or "").strip())
    return ""


def links(page: LexborHTMLParser, url: str, within: list[LexborNode], offset: int) -> str:
    base = absolute(url, tag.attributes["href"]) if (tag := page.css_first("base[href]")) else url
    labels: dict[str, str] = {}
    for link in (link for node in within for link in node.css("a[href]:not([href^='#'])")):
        target = absolute(base, link.attributes.get("href"))
        if target.startswith(("http://", "https://", "mailto:", "tel:")) and not labels.get(target):
            labels[target] = " ".join(link.text().split())[:100]
    listing = "\n".join(f"[{label}]({target})" for target, label in labels.items())
    return paging.part(listing, offset) or "There are no links."


def metadata(page: LexborHTMLParser, url: str) -> str:
    facts = {"url": url, "title": title_of(page), "language": page.css("html")[0].attributes.get("lang")}
    if canonical := page.css_first("link[rel=canonical][href]"):
        facts["canonical"] = absolute(url, canonical.attributes["href"])
    for tag in page.css("meta[content]"):
        if name := tag.attributes.get("name") or tag.attributes.get("property"):
            facts.setdefault(name.lower(), tag.attributes["content"])
    return "\n".join(f"{name}: {' '.join(value.split())}" for name, value in facts.items() if value)
