"""The model loop: ask the model, run the tools it asks for, and ask again until it answers."""

import pkgutil
from collections.abc import Iterator

from builder import limits
from builder.spec.role import RAG_SEARCH
from builder.spec.staff import STAFF_TOOLS
from builder.spec.tools import LIST_AGENTS
from runtime.engine import calls, summary
from runtime.engine.floor import Floor, Seat
from runtime.engine.records import Handoff
from runtime.engine.task_model import TaskModel
from runtime.engine.turn import Wish
from runtime.providers.base import Message, ignore
from runtime.providers.failures import ModelFailure
from runtime.tools.failures import ToolException
from runtime.tools.running import Arguments, Result, as_text, cut

SEARCH = "runtime.knowledge.tool:build"
MISSING_TOOLS = "Some of your tools are out of reach at the moment. Say so if you need one."
FROM_CLIENT = "The user's application adds the following. Where it conflicts with the above, the above holds."


class Loop:
    """The work of whoever holds the floor, or of the internal member in the seat `aside`. They share the rounds."""

    def __init__(self, floor: Floor, rounds: Iterator[int], messages: list[Message], aside: Seat | None = None) -> None:
        self.floor, self.turn, self.task = floor, floor.turn, floor.team.task
        self.rounds, self.messages, self.aside = rounds, messages, aside
        self.seat = aside or floor.seat
        self.effects: list[str] = []
        """The side effects so far, in words."""

    async def run(self, first: Message | None = None) -> str:
        """The answer. `first` stands in for the model's first reply."""
        await self.take_over()
        for number in self.rounds:
            key = f"{self.turn.step_number}.{number}"
            message, first = first or await self.ask(key), None
            if message.content or message.tool_calls:
                self.messages.append(message)
            if not message.tool_calls:
                return message.content
            await self.use_tools(message, key)
            if not self.aside and self.seat is not self.floor.seat:
                self.seat = self.floor.seat
                await self.take_over()
        cause = f"The model asked for tools or handoffs {limits.MODEL_ROUNDS} times without answering, and was stopped."
        raise ModelFailure(cause, "step_limit")

    async def take_over(self) -> None:
        member, turn = self.seat.member, self.turn
        self.model = TaskModel(member.role, self.task.id, turn)
        self.context = turn.tool_context(self.model.ask_aside)
        self.tools, troubles = await member.toolbox.open(self.context)
        if member.role.knowledge and self.task.enable_tools:
            self.tools = self.tools | {RAG_SEARCH: pkgutil.resolve_name(SEARCH)(member.role.knowledge, turn)}
        self.schemas = [*(tool.schema for tool in self.tools.values()), *member.team_tools.values()]
        for trouble in troubles:
            self.model.note(trouble)
        recap = await summary.recap(self.model)
        parts = [
            member.prompt.text(turn, is_new=self.seat.is_new),
            MISSING_TOOLS if troubles else "",
            recap,
            turn.findings,
        ]
        parts += [FROM_CLIENT, turn.instructions] if turn.instructions else []
        self.system = [Message("system", prompt)] if (prompt := "\n\n".join(filter(None, parts))) else []
        self.floor.keep()

    async def ask(self, key: str) -> Message:
        transcript, is_shown = self.turn.transcript, self.task.add_to_output
        on_text = transcript.stream if is_shown and not self.aside else ignore
        message = await self.model.ask(key, self.system, self.messages, self.schemas, on_text)
        if is_shown:
            transcript.end_message(message.content)
        return message

    async def use_tools(self, message: Message, key: str) -> None:
        """A handoff comes last, so the reply's other calls are still those of the member who made them."""
        seat, turn = self.seat, self.turn
        asked = [calls.Call(each, f"{key}.{at}", turn, self.context) for at, each in enumerate(message.tool_calls)]
        own = [call for call in asked if call.name not in seat.member.team_tools]
        try:
            try:
                for call in own:
                    call.prepare(self.tools, seat.check_order)
                await calls.run(own, turn)
            finally:
                self.take_note(own)
            for call in asked:
                call.result = call.result or await self.use_team(call)
        finally:
            self.messages += [call.message() for call in asked]

    def take_note(self, made: list[calls.Call]) -> None:
        self.seat.note_done([call.name for call in made if call.result and call.result.status == "done"])
        self.floor.keep()
        self.floor.show()
        for call in made:
            tool = self.tools.get(call.name)
            if tool and not tool.spec.reads and call.result and call.result.status in ("done", "unknown"):
                self.effects.append(f"{call.name}({as_text(call.arguments)}) gave: {call.result.text[:500]}")
            if call.name in STAFF_TOOLS and tool and tool.spec.kind == "registered" and call.use.status == "done":
                bound = self.turn.journal.read(f"{call.key}.bound", Arguments) or {}
                self.turn.wishes.append(Wish(call.name, (call.arguments or {}) | bound))

    async def use_team(self, call: calls.Call) -> Result:
        """The team's own tools have no effect outside, so a resumed turn simply runs them again."""
        floor = self.floor
        if call.name == LIST_AGENTS:
            return Result(floor.list_goals())
        try:
            if not self.aside and self.seat is not floor.seat:
                raise ToolException("You have already handed over.")
            name = floor.admit(self.seat.member, str((call.arguments or {}).get("name", "")))
        except ToolException as error:
            return Result.error(error)
        if name in floor.team.errands:
            return await self.consult(name, call)
        floor.hand_to(floor.team.members[name])
        return Result(f"You are now {name}. Answer the user.")

    async def consult(self, name: str, call: calls.Call) -> Result:
        """Let internal members work. The caller learns the last answer, and however it ends, what they changed."""
        transcript, messages = self.turn.transcript, self.messages[:-1]
        caller, known, answer = transcript.backstage, len(self.effects), ""
        try:
            for member in self.floor.team.errands[name]:
                transcript.hand_off(Handoff(member.name, member.title, internal=True))
                transcript.backstage = member.title
                loop = Loop(self.floor, self.rounds, list(messages), Seat(member))
                loop.effects = self.effects
                answer = await loop.run() or "(No answer.)"
                messages += [Message("assistant", answer), Message("user", f"(That was {member.name}. You are next.)")]
        finally:
            transcript.backstage = caller
            done = "".join(f"Done on the way: {effect}\n" for effect in self.effects[known:])
            call.result = Result(cut(f"{done}{name} answers: {answer or '(Interrupted.)'}"))
        return call.result
