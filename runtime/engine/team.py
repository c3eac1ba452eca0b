"""A task's members, and who of them holds the conversation. A task with no team is a team of one."""

from typing import Any

from builder.spec import llm, templates
from builder.spec.parameters import NO_PARAMETERS
from builder.spec.templates import escape_markdown
from builder.spec.tools import LIST_AGENTS, TRANSFER
from runtime.engine import goals
from runtime.engine.records import Goal, Handoff
from runtime.engine.state import Offer
from runtime.engine.turn import Turn
from runtime.providers.failures import ModelFailure
from runtime.tools.running import Result, as_text, schema_of
from runtime.tools.toolbox import Toolbox

MOST_HANDOFFS = 8
LIST_GOALS = Offer("Something else", "list goals")


class Member:
    def __init__(self, role: llm.Role, task: llm.LlmStep) -> None:
        self.role = role
        self.about = role if isinstance(role, llm.Member) else llm.Member(name=llm.MAIN, description=task.description)
        self.name, self.title = self.about.name, self.about.title or self.about.name
        self.toolbox = Toolbox(role.tools if task.enable_tools else [])

    def prompt(self, turn: Turn, *, is_new: bool) -> str:
        role, about = self.role, self.about
        parts = [
            templates.render(role.prompt_template, turn.values()) if role.prompt_template else role.prompt,
            goals.instructions(role.steps) if role.steps else "",
            about.example_conversation and f"An example of such a conversation:\n{about.example_conversation}",
            about.starter_prompt if is_new else "",
        ]
        return "\n\n".join(filter(None, parts))


class Team:
    def __init__(self, task: llm.LlmStep) -> None:
        self.task = task
        self.main, *others = everyone = [Member(role, task) for role in task.roles]
        self.members = {member.name: member for member in everyone}
        self.goals = [member for member in others if member.role.steps]
        self.schemas = {member.name: self.schemas_for(member) for member in everyone}
        """The tools that nobody has to list."""
        self.tools = {schema["function"]["name"] for schema in self.schemas[llm.MAIN]}

    def schemas_for(self, holder: Member) -> list[dict[str, Any]]:
        if not (others := [member for member in self.members.values() if member is not holder]):
            return []
        lines = [f"{each.name}: {each.about.description or self.purpose_of(each)}" for each in others]
        name = {"type": "string", "enum": [member.name for member in others]}
        transfer = schema_of(
            TRANSFER,
            "\n".join(["Hand the conversation to a colleague whom the user's request suits better.", *lines]),
            {"type": "object", "properties": {"name": name}, "required": ["name"]},
        )
        listing = schema_of(LIST_AGENTS, "List what else the user can get help with.", NO_PARAMETERS)
        return [transfer, listing] if self.goals else [transfer]

    def purpose_of(self, member: Member) -> str:
        return "Everything else." if member is self.main else member.title


class Floor:
    """Who holds the conversation during one turn, and how far their goal has come. Both are kept in the state."""

    def __init__(self, team: Team, turn: Turn) -> None:
        self.team, self.turn, self.handoffs, self.wants_list = team, turn, 0, False
        self.key = f"team {team.task.id}"
        kept = turn.state.notes.get(self.key, {})
        self.is_new = kept.get("holder") not in team.members
        self.holder = team.members[(team.task.start or llm.MAIN) if self.is_new else kept["holder"]]
        self.done: list[str] = [] if self.is_new else kept["done"]
        self.show()

    def follow_button(self) -> bool:
        """Act on a quick reply that names a goal. Returns True if it asks for the list, which needs no model."""
        picked = self.turn.chosen.value if self.turn.chosen else ""
        if self.team.goals and picked == LIST_GOALS.value:
            lines = (
                f"- **{escape_markdown(goal.title)}**: {goal.about.description}".rstrip(": ")
                for goal in self.team.goals
            )
            self.turn.say("\n".join(lines))
            self.wants_list = True
        elif (goal := self.team.members.get(picked)) in self.team.goals and goal and goal is not self.holder:
            self.hand_to(goal)
        return self.wants_list

    def answer(self, tool: str, arguments: dict[str, Any] | None) -> Result:
        """Run one of the team's own tools. They change only the state, so a resumed turn simply runs them again."""
        if tool == LIST_AGENTS:
            self.wants_list = True
            listed = [goal.about.model_dump(include={"name", "title", "description"}) for goal in self.team.goals]
            return Result(as_text(listed))
        profile, main = self.turn.profile, self.team.main
        known = {profile.name: main, profile.slug: main} | {each.title: each for each in self.team.members.values()}
        wanted = str((arguments or {}).get("name", "")).strip()
        member = {name.casefold(): each for name, each in (known | self.team.members).items()}.get(wanted.casefold())
        if not member or member is self.holder:
            others = ", ".join(name for name in self.team.members if name != self.holder.name)
            cause = "You already hold the conversation" if member else f'There is nobody called "{wanted[:200]}"'
            return Result.error(f"{cause}. You can hand over to: {others}.")
        self.hand_to(member)
        return Result(f"You are now {member.name}. Answer the user.")

    def hand_to(self, member: Member) -> None:
        self.handoffs += 1
        if self.handoffs > MOST_HANDOFFS:
            raise ModelFailure(f"The team handed the user on {MOST_HANDOFFS} times, so it was stopped.", "step_limit")
        self.holder, self.done, self.is_new, self.wants_list = member, [], True, False
        self.keep()
        self.turn.transcript.hand_off(Handoff(member.name, self.turn.record.agent))

    def check_order(self, tool: str) -> None:
        goals.check_order(self.holder.role.steps, self.done, tool)

    def note_done(self, tools: list[str]) -> None:
        steps = [step.tool for step in self.holder.role.steps]
        self.done = [step for step in steps if step in self.done or step in tools]
        self.keep()

    def keep(self) -> None:
        if self.team.tools or self.holder.role.steps:
            self.turn.state.notes[self.key] = {"holder": self.holder.name, "done": self.done}
            self.show()

    def show(self) -> None:
        record, holder = self.turn.record, self.holder
        record.agent = self.turn.profile.name if holder is self.team.main else holder.title
        record.goal = Goal(record.agent, goals.stages(steps, self.done)) if (steps := holder.role.steps) else None

    def close(self) -> None:
        """A goal that is reached starts afresh, and the user is back at the list."""
        team, turn = self.team, self.turn
        if goals.is_reached(self.holder.role.steps, self.done):
            self.holder, self.done = team.main, []
            turn.state.notes[self.key] = {"holder": llm.MAIN, "done": []}
        turn.in_course = turn.in_course or bool(self.done)
        if self.holder is team.main or self.wants_list:
            turn.state.offers += [Offer(goal.title, goal.name) for goal in team.goals]
        elif len(team.goals) > 1:
            turn.state.offers.append(LIST_GOALS)
