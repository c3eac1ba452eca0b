"""The agent files of the goals, and a chooser that has them as its team."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentplatform.examples import trains
from builder.errors import PlatformError
from builder.spec import files

AgentFile = dict[str, Any]
CHOOSER = "goal_choose_agent_type"
CATEGORIES = {
    "travel-flights": "goal_event_flight_invoice",
    "travel-trains": "goal_match_train_invoice",
    "hr": "goal_hr_schedule_pto",
}


def agent_files(variables: Mapping[str, str], trains_port: int) -> list[AgentFile]:
    """`variables` may hold AGENT_GOAL and GOAL_CATEGORIES. Raises `PlatformError` if they name what is not there."""
    goals = {slug: read(slug, trains_port) for slug in CATEGORIES.values()}
    start = variables.get("AGENT_GOAL", "").strip() or CHOOSER
    if start != CHOOSER and start not in goals:
        raise PlatformError(f'AGENT_GOAL: there is no goal "{start}". The goals: {", ".join([*goals, CHOOSER])}.')
    listed = {start, *goals_in(variables.get("GOAL_CATEGORIES", ""))}
    return [*goals.values(), chooser([goal for slug, goal in goals.items() if slug in listed], goals.get(start))]


def read(slug: str, trains_port: int) -> Any:
    text = Path(__file__).with_name(f"{slug}.yaml").read_text()
    text = text.replace(f":{trains.PORT}/", f":{trains_port}/")
    return files.read(text.replace(trains_command(trains.PORT), trains_command(trains_port)).encode())


def trains_command(port: int) -> str:
    return "agentplatform examples --serve-trains" + ("" if port == trains.PORT else f" --trains-port {port}")


def goals_in(categories: str) -> list[str]:
    names = [name.strip().lower() for name in categories.split(",") if name.strip()] or ["all"]
    known = [*CATEGORIES, "all"]
    if unknown := next((name for name in names if name not in known), ""):
        raise PlatformError(f'GOAL_CATEGORIES: there is no category "{unknown}". The categories: {", ".join(known)}.')
    return [slug for name, slug in CATEGORIES.items() if name in names or "all" in names]


def chooser(goals: list[AgentFile], start: AgentFile | None) -> AgentFile:
    menu = "\n".join(f"- **{goal['name']}**: {goal['description']}" for goal in goals)
    return {
        "name": "Goal chooser",
        "slug": CHOOSER,
        "description": "Pick a goal, and switch to another at any time.",
        "intro": start["intro"] if start else f"What would you like to do?\n\n{menu}",
        "prompt": "Find out which goal the user wants, and hand over to it at once. If none fits, list them.",
        "start": start["slug"] if start else "",
        "team": [as_member(goal) for goal in goals],
    }


def as_member(goal: AgentFile) -> AgentFile:
    starter = f"Unless the user has already answered it, begin with this: {goal['intro']}"
    shared = {key: value for key, value in goal.items() if key not in ("slug", "intro")}
    return shared | {"name": goal["slug"], "title": goal["name"], "starter_prompt": starter}
