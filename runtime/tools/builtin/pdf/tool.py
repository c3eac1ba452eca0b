from typing import Literal

from langchain_core.tools import tool

from runtime.tools.builtin.fetching import fetch
from runtime.tools.builtin.isolation import isolated
from runtime.tools.builtin.pdf import documents
from runtime.tools.failures import ToolException


@tool
async def pdfreader(
    url: str, extract: Literal["text", "info"] = "text", first_page: int = 1, last_page: int = 0, offset: int = 0
) -> str:
    """Read a PDF at a URL. info: its title, author and page count. last_page: default the end."""
    document = await fetch(url)
    if not document.is_pdf:
        raise ToolException("This is not a PDF. If it is a web page, look on it for a link to the PDF.")
    return await isolated(documents.read, document.body, extract, first_page, last_page, offset)
