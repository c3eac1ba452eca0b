"""An agent's intro is the first wording of what its output sets say when a conversation starts."""

from typing import Any

from builder.models import Agent, OutputSet, Step
from builder.roles import RUN_ORDER
from builder.spec.output import OutputStep
from builder.spec.step import START


class Intro:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        rows = list(OutputSet.objects.within(agent.workspace_id).filter(package__agent=agent).order_by(*RUN_ORDER))
        fresh = OutputSet(workspace_id=agent.workspace_id, type="output")
        self.row: Step = next((row for row in rows if opening_of(row)), rows[0] if rows else fresh)

    @property
    def text(self) -> str:
        messages = opening_of(self.row).get("messages")
        return messages[0]["alternatives"][0] if messages else ""

    def change(self, text: str) -> None:
        """Whatever else that output says or offers stays. Raises `Invalid`, and saves nothing."""
        outputs = self.row.config.setdefault("outputs", [])
        if not (output := opening_of(self.row)):
            outputs.insert(0, output := {"action": START})
        first, *later = output.get("messages") or [{"alternatives": [""], "literal": True}]
        first["alternatives"][:1] = [text] if text else []
        output["messages"] = [first, *later] if first["alternatives"] else later
        if not any(value for key, value in output.items() if key != "action"):
            outputs.remove(output)
        self.row.take(OutputStep.parse(self.row.data))

    def store(self) -> None:
        if not self.row.package:
            packages = self.agent.packages
            self.row.package = packages.last() or packages.create(workspace_id=self.agent.workspace_id)
            self.row.position = last.position + 1 if (last := self.row.package.steps.last()) else 0
        self.row.save()


def opening_of(row: Step) -> dict[str, Any]:
    outputs = row.config.get("outputs", [])
    return next((each for each in outputs if each["action"] == START and not each.get("times_occurred")), {})
