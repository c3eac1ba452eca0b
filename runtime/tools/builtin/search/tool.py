from typing import Literal

from langchain_core.tools import tool

from runtime.tools import context
from runtime.tools.builtin.search import engines
from runtime.tools.builtin.services import keyless
from runtime.tools.failures import ToolException

MAX_QUERY_LENGTH = 400
MAX_RESULTS = 10
WHOLE_WEB = {"brave": engines.brave, "tavily": engines.tavily, "searxng": engines.searxng}
"""A workspace that has set up several gets the first."""

WIKIPEDIA = "From Wikipedia (CC BY-SA 4.0). Link the articles you use."
ONLY_WIKIPEDIA = f"Only Wikipedia was searched, as no web search service is set up. {WIKIPEDIA}"
ONLY_HEADLINES = (
    "Only headlines of the last three months, as no web search service is set up. "
    "Credit the GDELT Project (https://www.gdeltproject.org/)."
)


@tool
async def websearch(query: str, source: Literal["web", "news", "wikipedia"] = "web", max_results: int = 5) -> str:
    """Search for pages. Gives up to 10 titles, URLs and extracts."""
    if not 0 < len(query := query.strip()) <= MAX_QUERY_LENGTH:
        raise ToolException(f"`query` must have 1 to {MAX_QUERY_LENGTH} characters.")
    count = min(max(max_results, 1), MAX_RESULTS)
    configured = await context.current().resources.services()
    if source != "wikipedia" and (name := next(filter(configured.__contains__, WHOLE_WEB), None)):
        hits = await WHOLE_WEB[name](configured[name], query, count, source == "news")
        note = f"From {configured[name].label}."
    elif source == "news":
        hits, note = await engines.gdelt(keyless("gdelt", configured), query, count), ONLY_HEADLINES
    else:
        hits = await engines.wikipedia(keyless("wikipedia", configured), query, count)
        note = WIKIPEDIA if source == "wikipedia" else ONLY_WIKIPEDIA
    entries = [f"{number}. {entry(hit)}" for number, hit in enumerate(hits[:count], 1)]
    return "\n\n".join([note, *(entries or ["Nothing was found. Try fewer or other words."])])


def entry(hit: engines.Hit) -> str:
    date = hit.published_date or hit.publishedDate
    title = one_line(hit.title, 200) + (f" ({one_line(date, 40)})" if date else "")
    return f"{title}\n{one_line(hit.url, 900)}\n{one_line(hit.content or '', engines.SNIPPET_CHARACTERS)}".strip()


def one_line(text: str, most: int) -> str:
    return " ".join(text[:most].split()) + ("…" if len(text) > most else "")
