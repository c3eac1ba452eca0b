"""Editing one role in a draft: a LangChain task, or a member of its team."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from builder import addresses
from builder.caller import Caller
from builder.errors import Conflict, NotFound
from builder.models import Agent, LangChainTask, PrivateOrigin, Secret
from builder.spec.llm import LlmStep
from builder.spec.role import Role
from builder.spec.team import Member
from builder.spec.tools import Tool
from builder.spec.transports import secrets_in

Data = dict[str, Any]
RUN_ORDER = ("package__position", "package_id", "position", "id")


def tasks_of(agent: Agent) -> QuerySet[LangChainTask]:
    tasks: Any = LangChainTask.objects.within(agent.workspace_id)
    return tasks.filter(package__agent=agent).order_by(*RUN_ORDER)  # type: ignore[no-any-return]


def key_of(tool: Data) -> str:
    """What tells an entry of a whitelist from the others. One for an MCP server needs no name."""
    if "mcp" not in tool:
        return str(tool["name"])
    return "mcp." + hashlib.sha256(json.dumps(tool["mcp"], sort_keys=True).encode()).hexdigest()[:8]


def spelt_out(tools: list[Any]) -> list[Data]:
    return [{"name": tool} if isinstance(tool, str) else tool for tool in tools]


def origins_of(tools: Iterable[Tool]) -> set[str]:
    return {addresses.origin_of(tool.transport.url) for tool in tools if tool.transport and tool.transport.url}


@dataclass
class RoleDraft:
    """It reads the stored data, which need not be valid, so that it can be repaired. Changes raise `PlatformError`."""

    task: LangChainTask
    member: str = ""

    @classmethod
    def find(cls, agent: Agent, member: str = "", task: int | None = None) -> RoleDraft:
        """In the task with that id, or else in the first that has such a member."""
        for row in tasks_of(agent):
            if task in (None, row.pk) and (not member or member in cls(row).members):
                return cls(row, member)
        missing = f'member "{member}"' if member else f"LangChain task {task or ''}".strip()
        raise NotFound(f'"{agent}" has no {missing}.')

    @property
    def members(self) -> dict[str, Data]:
        return {member["name"]: member for member in self.task.config.get("team", [])}

    @property
    def data(self) -> Data:
        if self.member and self.member not in self.members:
            raise NotFound(f'There is no member "{self.member}".')
        return self.members[self.member] if self.member else self.task.config

    @property
    def tools(self) -> dict[str, Data]:
        return {key_of(tool): tool for tool in spelt_out(self.data.get("tools", []))}

    def tool(self, key: str) -> Data:
        if key not in self.tools:
            raise NotFound(f'There is no tool "{key}".')
        return self.tools[key]

    @property
    def role(self) -> Role:
        task = LlmStep.parse(self.task.data)
        return Member.parse(self.data).under(task) if self.member else task

    @contextmanager
    def editing(self) -> Iterator[Data]:
        """Gives the role's data to change. The row is read anew and locked, so no other change is overwritten."""
        with transaction.atomic():
            rows: Any = LangChainTask.objects.select_for_update()
            stored, self.task = self.task, rows.get(pk=self.task.pk)
            try:
                yield self.data
                self.task.take(LlmStep.parse(self.task.data))
                self.task.save()
            except BaseException:
                self.task = stored
                raise

    def add_tools(self, caller: Caller, tools: list[Tool]) -> None:
        with self.reaching(caller, tools), self.editing() as role:
            if twin := next((tool.name for tool in tools if not tool.mcp and tool.name in self.tools), ""):
                raise Conflict(f'There is already a tool "{twin}".')
            role["tools"] = [*role.get("tools", []), *(tool.dump() for tool in tools)]

    def change_tool(self, caller: Caller, key: str, tool: Tool) -> None:
        """Goal steps and mentions follow a new name."""
        with self.reaching(caller, [tool]), self.editing() as role:
            stored = self.tool(key)
            role["tools"] = [tool.dump() if each == stored else each for each in spelt_out(role["tools"])]
            if not tool.mcp and tool.name != key:
                for step in role.get("steps", []):
                    step["tool"] = tool.name if step["tool"] == key else step["tool"]
                respell_mentions(role, "tool", key, tool.name)

    def remove_tool(self, key: str) -> None:
        """A goal's step goes with its tool."""
        with self.editing() as role:
            stored = self.tool(key)
            gone = stored["mcp"]["tools"] if "mcp" in stored else [key]
            role["tools"] = [each for each in spelt_out(role["tools"]) if each != stored]
            role["steps"] = [step for step in role.get("steps", []) if step["tool"] not in gone]

    @contextmanager
    def reaching(self, caller: Caller, tools: list[Tool]) -> Iterator[None]:
        """Refuses a private address that has no leave. An operator gives it by saving."""
        for origin in origins_of(tools):
            PrivateOrigin.check_reach(caller, origin)
        yield
        for origin in origins_of(tools):
            PrivateOrigin.note_saved(caller, origin)

    def missing_secrets(self, tools: list[Tool]) -> list[str]:
        used = {name for tool in tools for name in secrets_in(tool.transport)}
        return sorted(used - set(Secret.objects.within(self.task.workspace_id).values_list("name", flat=True)))

    def put_member(self, member: Member) -> None:
        """Add it to the task's team, or put it in place of this member. What names that one follows a new id."""
        with self.editing() as role:
            if not self.member:
                role.setdefault("team", []).append(member.dump())
            else:
                role.clear()
                role.update(member.dump())
                self.respell_member([member.name])
        self.member = member.name

    def remove_member(self) -> None:
        with self.editing() as role:
            for pipeline in self.task.config.get("pipelines", []):
                if self.member in pipeline["members"]:
                    raise Conflict(f'It works in the pipeline "{pipeline["name"]}". Take it out of that first.')
            self.task.config["team"].remove(role)
            self.respell_member([])
        self.member = ""

    def respell_member(self, names: list[str]) -> None:
        def replaced(listed: list[str]) -> list[str]:
            return [new for old in listed for new in (names if old == self.member else [old])]

        task = self.task.config
        task["start"] = "".join(replaced([task.get("start", "")]))
        for pipeline in task.get("pipelines", []):
            pipeline["members"] = replaced(pipeline["members"])
        for part in (task, *task["team"], *task.get("prompts", [])):
            if "handoffs" in part:
                part["handoffs"] = replaced(part["handoffs"])
            for name in names:
                respell_mentions(part, "agent", self.member, name)


def respell_mentions(part: Data, kind: str, old: str, new: str) -> None:
    for key in part.keys() & {"prompt", "prompt_template", "starter_prompt", "example_conversation", "text"}:
        part[key] = part[key].replace(f"[@{kind}:{old}]", f"[@{kind}:{new}]")
