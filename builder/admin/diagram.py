"""A task's team as a diagram: a box for each member and pipeline, and in the margin a lane for each one's handoffs."""

from dataclasses import dataclass, field
from typing import Any

from builder.admin.display import role_url
from builder.errors import Invalid
from builder.roles import RoleDraft
from builder.spec.llm import LlmStep
from builder.spec.role import Role
from builder.spec.team import MAIN, Member
from builder.spec.tools import by_name

LANE, MARGIN, ARROW = 12, 84, 16
OUT, IN = 20, 36
"""In pixels: between lanes; all lanes at most; from the last lane to the boxes; from a box's top to its two lines."""
COLOURS = 5


@dataclass
class Box:
    name: str
    title: str
    targets: list[str] = field(default_factory=list)
    url: str = ""
    badges: list[str] = field(default_factory=list)
    facts: dict[str, list[str]] = field(default_factory=dict)
    lines: list[dict[str, Any]] = field(default_factory=list)


def of(draft: RoleDraft) -> dict[str, Any]:
    """The context of admin/widgets/team.html."""
    try:
        boxes = boxes_of(draft, LlmStep.parse(draft.task.data))
    except Invalid:  # The links to the members are the way to repair it.
        boxes = [Box(name, name, url=member_url(draft, name)) for name in draft.members]
    return {"boxes": boxes, "width": draw(boxes), "add_url": role_url("member", draft)}


def member_url(draft: RoleDraft, name: str) -> str:
    return role_url("member", RoleDraft(draft.task, name))


def boxes_of(draft: RoleDraft, task: LlmStep) -> list[Box]:
    boxes = [Box(MAIN, "The agent itself", task.targets_of(task), facts=facts_of(task))]
    for member in task.team:
        url, facts = member_url(draft, member.name), facts_of(member)
        boxes.append(
            Box(member.name, member.title or member.name, task.targets_of(member), url, badges_of(member), facts)
        )
    boxes += [Box(each.name, each.name, each.members, badges=["Pipeline"]) for each in task.pipelines]
    titles = {box.name: box.title for box in boxes}
    for box in boxes:
        if box.name == (task.start or MAIN) and task.team:
            box.badges.insert(0, "Starts")
        if "Pipeline" in box.badges:
            box.facts["Runs in order"] = [titles[name] for name in box.targets]
        elif box.targets:
            is_all = len(box.targets) == len(boxes) - 1 > 1
            box.facts["Hands off to"] = ["Everyone"] if is_all else [titles[name] for name in box.targets]
    return boxes


def badges_of(member: Member) -> list[str]:
    return ["Goal"] * bool(member.steps) + ["Internal"] * (member.visibility == "internal")


def facts_of(role: Role) -> dict[str, list[str]]:
    steps = [step.tool for step in role.steps]
    facts = {
        "Steps": [f"{at}. {step.tool}" + " (optional)" * step.optional for at, step in enumerate(role.steps, 1)],
        "Tools": [name for name in by_name(role.tools) if name not in steps],
        "Knowledge": [each.base for each in role.knowledge],
    }
    return {title: names for title, names in facts.items() if names}


def draw(boxes: list[Box]) -> int:
    """Give each box its piece of every lane, and return the margin's width.

    Those who reach the same boxes share a lane, so a team in which all may hand off to all has only one.
    """
    rows = {box.name: row for row, box in enumerate(boxes)}
    groups: dict[frozenset[int], list[int]] = {}
    for row, box in enumerate(boxes):
        if box.targets:
            groups.setdefault(frozenset([row, *(rows[name] for name in box.targets)]), []).append(row)
    gap = min(LANE, MARGIN / max(len(groups), 1))
    width = round(gap * len(groups)) + ARROW
    for lane, (reached, sources) in enumerate(groups.items()):
        targets = {rows[name] for row in sources for name in boxes[row].targets}
        ends = sorted([(row, OUT) for row in sources] + [(row, IN) for row in targets])
        for row in range(min(reached), max(reached) + 1):
            line = {
                "x": round(4 + gap * lane),
                "colour": lane % COLOURS,
                "top": ends[0][1] if row == ends[0][0] else 0,
                "bottom": ends[-1][1] if row == ends[-1][0] else "100%",
                "leaves": OUT if row in sources else None,
                "arrives": IN if row in targets else None,
            }
            boxes[row].lines.append(line)
    return width if groups else 0
