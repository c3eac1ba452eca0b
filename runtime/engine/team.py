"""A task's members, made ready to run. A task with no team is a team of one."""

from typing import Any

from builder.spec import team
from builder.spec.llm import LlmStep
from builder.spec.parameters import NO_PARAMETERS
from builder.spec.role import Role
from builder.spec.tools import LIST_AGENTS, TRANSFER
from runtime.engine.prompts import SystemPrompt
from runtime.tools.running import schema_of
from runtime.tools.toolbox import Toolbox


class Member:
    def __init__(self, role: Role, task: LlmStep) -> None:
        self.role = role
        self.about = (
            role if isinstance(role, team.Member) else team.Member(name=team.MAIN, description=task.description)
        )
        self.name, self.title = self.about.name, self.about.title or self.about.name
        self.is_internal = self.about.visibility == "internal"
        self.prompt = SystemPrompt(role, self.about, task)
        self.toolbox = Toolbox(role.tools if task.enable_tools else [])
        self.targets = task.targets_of(role)
        self.team_tools: dict[str, dict[str, Any]] = {}
        """The schemas of the tools that nobody has to list."""


class Team:
    def __init__(self, task: LlmStep) -> None:
        self.task = task
        self.main, *others = everyone = [Member(role, task) for role in task.roles]
        self.members = {member.name: member for member in everyone}
        self.first = self.members.get(task.start, self.main)
        self.goals = [member for member in others if member.role.steps and not member.is_internal]
        self.errands = {member.name: [member] for member in others if member.is_internal}
        """Who works, in order, when an internal member or a pipeline is called."""
        self.errands |= {each.name: [self.members[name] for name in each.members] for each in task.pipelines}
        self.purposes = {each.name: each.about.description or each.title for each in others}
        self.purposes |= {each.name: each.description or each.name for each in task.pipelines}
        self.purposes[team.MAIN] = task.description or "Everything else."
        for member in everyone:
            if member.targets:
                member.team_tools[TRANSFER] = self.transfer_to(member.targets)
            if self.goals and not member.is_internal:
                about = "List what else the user can get help with."
                member.team_tools[LIST_AGENTS] = schema_of(LIST_AGENTS, about, NO_PARAMETERS)

    def transfer_to(self, names: list[str]) -> dict[str, Any]:
        lines = [f"{name}{' (reports back to you)' * (name in self.errands)}: {self.purposes[name]}" for name in names]
        return schema_of(
            TRANSFER,
            "\n".join(["Hand the conversation to a colleague whom the user's request suits better.", *lines]),
            {"type": "object", "properties": {"name": {"type": "string", "enum": names}}, "required": ["name"]},
        )
