"""Each search service's request and answer."""

import html
import os
import re
from functools import cache
from importlib import metadata

from msgspec import Struct, field

from builder.services import Access
from runtime.tools.builtin.fetching import Unreachable
from runtime.tools.builtin.services import ask

SNIPPET_CHARACTERS = 700


class Hit(Struct):
    url: str
    title: str = ""
    content: str | None = None
    published_date: str | None = None
    publishedDate: str | None = None  # SearXNG's spelling.


class Hits(Struct):
    results: list[Hit]


class BraveHit(Struct):
    url: str
    title: str = ""
    description: str = ""
    age: str | None = None


class BraveHits(Struct):
    results: list[BraveHit] = []
    web: BraveHits | None = None


def without_markup(text: str) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text[: 2 * SNIPPET_CHARACTERS]))


async def brave(access: Access, query: str, count: int, news: bool) -> list[Hit]:
    path = f"/res/v1/{'news' if news else 'web'}/search"
    headers = {"X-Subscription-Token": access.key, "Accept": "application/json"}
    found = await ask(access, path, BraveHits, params={"q": query, "count": count}, headers=headers)
    hits = (found.web or found).results[:count]
    return [Hit(hit.url, without_markup(hit.title), without_markup(hit.description), hit.age) for hit in hits]


async def tavily(access: Access, query: str, count: int, news: bool) -> list[Hit]:
    body = {"query": query, "max_results": count, "topic": "news" if news else "general"}
    headers = {"Authorization": f"Bearer {access.key}"}
    return (await ask(access, "/search", Hits, "POST", json=body, headers=headers)).results


async def searxng(access: Access, query: str, count: int, news: bool) -> list[Hit]:
    params = {"q": query, "format": "json", "categories": "news" if news else "general"}
    return (await ask(access, "/search", Hits, params=params)).results[:count]


class Article(Struct):
    index: int
    title: str
    fullurl: str
    extract: str = ""


class Articles(Struct):
    pages: list[Article] = []


class WikipediaAnswer(Struct):
    query: Articles = field(default_factory=Articles)
    error: dict[str, object] | None = None


@cache
def wikipedia_user_agent() -> str:
    """Wikipedia throttles clients that give no version and contact."""
    contact = os.environ.get("AGENTPLATFORM_URL", "").strip() or "self-hosted"
    return f"agentplatform/{metadata.version('agentplatform')} ({contact})"


async def wikipedia(access: Access, query: str, count: int) -> list[Hit]:
    params = {
        **{"action": "query", "format": "json", "formatversion": 2},
        **{"generator": "search", "gsrsearch": query, "gsrlimit": count},
        **{"prop": "extracts|info", "inprop": "url", "exintro": 1, "explaintext": 1, "exchars": SNIPPET_CHARACTERS},
    }
    headers = {"User-Agent": wikipedia_user_agent()}
    answer = await ask(access, "/w/api.php", WikipediaAnswer, params=params, headers=headers)
    if answer.error:
        raise Unreachable(f"Wikipedia refused the search: {str(answer.error.get('info'))[:300]}")
    ranked = sorted(answer.query.pages, key=lambda article: article.index)
    return [Hit(article.fullurl, article.title, article.extract) for article in ranked]


class Headline(Struct):
    url: str
    title: str = ""
    seendate: str = ""


class Headlines(Struct):
    articles: list[Headline] = []


async def gdelt(access: Access, query: str, count: int) -> list[Hit]:
    # It refuses a whole query for one short word or stray sign.
    if not (words := re.findall(r"\w{3,}", query)):
        raise Unreachable("GDELT needs a word of three letters or more. Write abbreviations out.")
    params = {"query": " ".join(words), "mode": "artlist", "format": "json", "maxrecords": count, "sort": "hybridrel"}
    found = await ask(access, "/api/v2/doc/doc", Headlines, params=params)
    return [
        Hit(each.url, each.title, None, re.sub(r"^(\d{4})(\d\d)(\d\d)T.*", r"\1-\2-\3", each.seendate))
        for each in found.articles
    ]
