"""A goal: tools in an order, which the engine enforces whatever the model makes of its prompt."""

from datetime import UTC, datetime

from builder.spec.role import GoalStep
from runtime.engine.approvals import in_words
from runtime.engine.records import Stage
from runtime.tools.failures import ToolException


def check_order(steps: list[GoalStep], done: list[str], tool: str) -> None:
    """A step may be repeated, and a tool that is no step may run at any time."""
    if tool in (names := [step.tool for step in steps]):
        earlier = steps[: names.index(tool)]
        if missing := [step.tool for step in earlier if not step.optional and step.tool not in done]:
            raise ToolException(f"It is too early for {tool}. First, {' and then '.join(missing)} must succeed.")


def is_reached(steps: list[GoalStep], done: list[str]) -> bool:
    return bool(steps) and steps[-1].tool in done


def stages(steps: list[GoalStep], done: list[str]) -> list[Stage]:
    return [
        Stage(step.tool, step.label or in_words(step.tool), "done" if step.tool in done else "waiting")
        for step in steps
    ]


def instructions(steps: list[GoalStep]) -> str:
    lines = [f"{at}. {step.tool}{' (optional)' * step.optional}" for at, step in enumerate(steps, 1)]
    today = f"Today is {datetime.now(UTC):%A, %Y-%m-%d} (UTC)."
    return "\n".join(
        ["Lead the user through these tools in this order. Ask for the arguments you lack.", *lines, today]
    )
