from typing import Literal

from langchain_core.tools import tool

from runtime.tools.builtin.fetching import fetch
from runtime.tools.builtin.isolation import isolated
from runtime.tools.builtin.scraper import pages
from runtime.tools.failures import ToolException

MAX_SELECTOR_LENGTH = 500


@tool
async def webscraper(
    url: str, extract: Literal["text", "links", "metadata"] = "text", selector: str = "", offset: int = 0
) -> str:
    """Read a web page. selector: CSS, to read only those elements."""
    if len(selector) > MAX_SELECTOR_LENGTH:
        raise ToolException(f"`selector` is longer than {MAX_SELECTOR_LENGTH} characters.")
    document = await fetch(url)
    if document.is_pdf:
        raise ToolException("This is a PDF, not a web page. The tool pdfreader reads it, if you have that.")
    return await isolated(pages.read, *document, extract, selector.strip(), offset)
