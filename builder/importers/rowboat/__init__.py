"""Rowboat's workflows, templates and chat exports."""

from typing import Any

from builder.importers.notes import Notes
from builder.spec.base import snake_case
lazy from builder.importers.rowboat import team, workflow


def recognises(source: Any) -> bool:
    """Also one that lacks a part, so that it is refused in Rowboat's own terms."""
    keys = {snake_case(str(key)) for key in source} if isinstance(source, dict) else set()
    is_wrapped = bool(keys & {"last_request", "last_response", "live_workflow", "draft_workflow", "workflow"})
    return is_wrapped or "start_agent" in keys or {"agents", "prompts", "tools"} <= keys


def convert(source: dict[str, Any], notes: Notes) -> dict[str, Any]:
    return team.Team(workflow.read(source, notes), notes).agent_file()
