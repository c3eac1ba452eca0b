"""PAUSE_CONVERSATION: the rest of the turn waits for a decision by staff."""

from builder.spec.step import PAUSE
from runtime.engine.records import Approval, ToolUse
from runtime.engine.turn import Turn, Withdrawn

KEY, NAME = "pause", "staff_review"
EXPIRES_SECONDS = 90 * 86_400


async def is_approved(turn: Turn) -> bool:
    """The turn may pause here, and is then run again from its start."""
    arguments = {"actions": ", ".join(action for action in turn.memory.actions if action != PAUSE)}
    turn.transcript.begin_tool(use := ToolUse(KEY, NAME, arguments, status="waiting"))
    approval = Approval("", NAME, arguments, "staff", "Staff review", {"actions": "Actions"})
    decision = (await turn.host.decisions(turn, {KEY: (approval, EXPIRES_SECONDS)}))[KEY]
    turn.transcript.end_tool(use, f"{decision.capitalize()}.", "done" if decision == "approved" else "rejected")
    if decision == "withdrawn":
        raise Withdrawn
    return decision == "approved"
