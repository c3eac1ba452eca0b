"""Who holds the conversation during one turn, and how far their goal has come. Both are kept in the state."""

from collections import Counter
from dataclasses import dataclass, field

from builder.spec.filters import escape_markdown
from builder.spec.team import MAIN
from runtime.engine import goals
from runtime.engine.records import Goal, Handoff
from runtime.engine.state import Offer
from runtime.engine.team import Member, Team
from runtime.engine.turn import Turn
from runtime.tools.failures import ToolException
from runtime.tools.running import as_text

LIST_GOALS = Offer("Something else", "list goals")


@dataclass(slots=True)
class Seat:
    """A member at work."""

    member: Member
    done: list[str] = field(default_factory=list)
    """The steps of its goal that have succeeded."""
    is_new: bool = True

    def check_order(self, tool: str) -> None:
        goals.check_order(self.member.role.steps, self.done, tool)

    def note_done(self, tools: list[str]) -> None:
        self.done = [step.tool for step in self.member.role.steps if step.tool in self.done or step.tool in tools]


class Floor:
    def __init__(self, team: Team, turn: Turn) -> None:
        self.team, self.turn, self.key = team, turn, f"team {team.task.id}"
        self.wants_list = False
        self.calls: Counter[tuple[str, str]] = Counter()
        kept = turn.state.notes.get(self.key, {})
        holder = team.members.get(kept.get("holder"))
        self.seat = Seat(holder, kept["done"], False) if holder and not holder.is_internal else Seat(team.first)
        self.parents: list[str] = kept.get("parents", [])
        """Who handed over, the latest last."""
        self.show()

    def follow_button(self) -> bool:
        """Act on a quick reply that names a goal. Returns True if it asks for the list, which needs no model."""
        picked, offered = self.turn.chosen.value if self.turn.chosen else "", self.team.goals
        if offered and picked == LIST_GOALS.value:
            lines = (f"- **{escape_markdown(goal.title)}**: {goal.about.description}".rstrip(": ") for goal in offered)
            self.turn.say("\n".join(lines))
            self.wants_list = True
        elif (goal := self.team.members.get(picked)) and goal in offered and goal is not self.seat.member:
            self.hand_to(goal)
        return self.wants_list

    def list_goals(self) -> str:
        self.wants_list = True
        return as_text([goal.about.model_dump(include={"name", "title", "description"}) for goal in self.team.goals])

    def admit(self, caller: Member, wanted: str) -> str:
        """The name of the one whom `caller` asks for. Raises `ToolException` if that handoff is not allowed."""
        team, profile = self.team, self.turn.profile
        names = {profile.name: MAIN, profile.slug: MAIN} | {each.title: each.name for each in team.members.values()}
        names |= {name: name for name in team.purposes}
        name = {spelling.casefold(): each for spelling, each in names.items()}.get(wanted.strip().casefold())
        if not name or name not in caller.targets:
            cause = "That is you" if name == caller.name else f'You cannot hand over to "{wanted[:200]}"'
            raise ToolException(f"{cause}. You can hand over to: {', '.join(caller.targets)}.")
        most = min(member.about.max_calls for member in team.errands[name]) if name in team.errands else 1
        self.calls[caller.name, name] += 1
        if self.calls[caller.name, name] > most:  # This is also what stops a circle.
            raise ToolException(f"You have handed over to {name} as often as one turn allows. Answer yourself.")
        return name

    def hand_to(self, member: Member) -> None:
        self.turn.transcript.hand_off(Handoff(member.name, self.title_of(member)))
        self.move_to(member)
        self.wants_list = False
        self.show()

    def move_to(self, member: Member) -> None:
        chain = [*self.parents, self.seat.member.name]
        self.seat, self.parents = Seat(member), chain[: chain.index(member.name)] if member.name in chain else chain
        self.keep()

    def keep(self) -> None:
        seat = self.seat
        if len(self.team.members) > 1 or seat.member.role.steps:
            self.turn.state.notes[self.key] = {"holder": seat.member.name, "done": seat.done, "parents": self.parents}

    def title_of(self, member: Member) -> str:
        return self.turn.profile.name if member is self.team.main else member.title

    def show(self) -> None:
        record, steps = self.turn.record, self.seat.member.role.steps
        record.agent = self.title_of(self.seat.member)
        record.goal = Goal(record.agent, goals.stages(steps, self.seat.done)) if steps else None

    def release(self) -> None:
        """After an answer: who gets the next message. A goal that is reached starts afresh, back at the list."""
        team, member = self.team, self.seat.member
        if goals.is_reached(member.role.steps, self.seat.done):
            self.move_to(team.main)
        elif member.about.control == "relinquish_to_start":
            self.move_to(team.first)
        elif member.about.control == "relinquish_to_parent":
            self.move_to(team.members.get(self.parents[-1], team.first) if self.parents else team.first)

    def close(self) -> None:
        team, turn = self.team, self.turn
        turn.in_course = turn.in_course or bool(self.seat.done)
        if self.seat.member is team.main or self.wants_list:
            turn.state.offers += [Offer(goal.title, goal.name) for goal in team.goals]
        elif len(team.goals) > 1:
            turn.state.offers.append(LIST_GOALS)
