"""The tools that call for a person. They only check and confirm: the wish is stored with the turn, so exactly once."""

import re

from langchain_core.tools import tool

from runtime.tools.failures import ToolException


@tool
async def request_human(reason: str) -> str:
    """Hand this conversation to a member of staff, who answers in this chat. Use it when the user asks for a person, or
    when you cannot help. reason: one sentence for staff."""
    return "Staff are being called. Tell the user in one sentence that a person will answer here, then stop."


@tool
async def file_follow_up(contact: str, summary: str, name: str = "") -> str:
    """Have staff get back to the user later; they get the transcript too. Ask the user for their contact first, and
    never make one up. contact: their email address or phone number. summary: what they need."""
    if len(contact) > 300 or not (re.search(r"[^\s@]@[^\s@]+\.\w", contact) or len(re.findall(r"\d", contact)) >= 6):
        raise ToolException("`contact` is not an email address or a phone number. Ask the user for one.")
    return "Filed. Tell the user that staff will get in touch."
