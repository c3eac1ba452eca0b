"""`rag_search`: how a model reads the knowledge that it was given."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from builder.errors import PlatformError
from builder.spec import tools
from builder.spec.role import RAG_SEARCH, Knowledge
from runtime.engine.records import Source
from runtime.engine.turn import Turn
from runtime.knowledge.search import Hit, search
from runtime.tools.context import ToolContext
from runtime.tools.failures import ToolException
from runtime.tools.running import Arguments, Result, Tool, as_text
from runtime.turns import database

ABOUT = "Search the documents that you were given. Use it before you answer from memory."
PARAMETERS = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
SPEC = tools.Tool.model_construct(name=RAG_SEARCH, read_only=True, idempotent=True)
RESULT_CHARACTERS = 200_000
EXCERPT_CHARACTERS = 300
CITED_SHARE = 0.7
"""Of the best score in its base. The model gets the weaker hits too, but they are not shown as sources."""
THREADS = ThreadPoolExecutor(16, "search")


class Search(Tool):
    """Its result may be longer than that of other tools, since the builder chose how much it returns."""

    async def run(self, arguments: Arguments, context: ToolContext) -> Result:
        try:
            return Result(await self.function(arguments))
        except PlatformError as error:
            return Result.error(error)


def build(bases: list[Knowledge], turn: Turn) -> Tool:
    return Search(RAG_SEARCH, ABOUT, PARAMETERS, SPEC, check, partial(find, bases, turn))


def check(arguments: Arguments) -> None:
    if not isinstance(query := arguments.get("query"), str) or not query.strip():
        raise ToolException("Give the text to search for as query.")


async def find(bases: list[Knowledge], turn: Turn, arguments: Arguments) -> str:
    workspace_id, query = turn.caller.workspace_id, arguments["query"]
    searches = (
        database.run_aside(search, workspace_id, each.base, query, each.k, each.returns, pool=THREADS) for each in bases
    )
    by_base = await asyncio.gather(*searches)
    if not (hits := [hit for found in by_base for hit in found]):
        return "Nothing was found."
    if not turn.transcript.backstage:  # What an internal member reads is not for the user.
        cite([hit for found in by_base for hit in found if hit.score >= CITED_SHARE * found[0].score], turn)
    share = RESULT_CHARACTERS // len(hits)  # So that one long document cannot crowd out the others.
    return as_text([{"title": hit.title, "content": shortened(hit.content, share)} for hit in hits])


def cite(hits: list[Hit], turn: Turn) -> None:
    sources = turn.record.sources
    for hit in hits:
        if not any((each.title, each.url) == (hit.title, hit.url) for each in sources):
            sources.append(Source(hit.title, hit.url, shortened(hit.content, EXCERPT_CHARACTERS)))
    turn.journal.write("sources", sources)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
