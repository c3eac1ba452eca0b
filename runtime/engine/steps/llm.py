"""A LangChain task: its team answers."""

from builder import limits
from builder.spec import templates
from builder.spec.llm import LlmStep
from builder.spec.tools import TRANSFER, by_name
from runtime.engine.approvals import STRICTNESS, approver_of
from runtime.engine.floor import Floor
from runtime.engine.loop import Loop
from runtime.engine.records import Source
from runtime.engine.team import Team
from runtime.engine.turn import Effect, Turn
from runtime.providers.base import Call, Function, Message
from runtime.tools.running import as_text


class Llm:
    def __init__(self, spec: LlmStep) -> None:
        self.spec, self.team = spec, Team(spec)

    async def __call__(self, turn: Turn) -> None:
        floor = Floor(self.team, turn)
        if turn.has_any(self.spec.actions) and not floor.follow_button():
            await self.answer(floor, turn)
            floor.release()
        floor.close()

    async def answer(self, floor: Floor, turn: Turn) -> None:
        text = templates.render(self.spec.message, turn.values()) if self.spec.message else turn.memory.input
        spec, messages = self.spec, [Message("user", text or "(The conversation begins.)")]
        turn.record.sources = turn.journal.read("sources", list[Source]) or []  # A resumed turn does not search again.
        loop, earlier = Loop(floor, iter(range(limits.MODEL_ROUNDS)), messages), len(turn.transcript.internal)
        try:
            turn.memory.llm[spec.id] = await loop.run(self.start_pipeline(floor))
        finally:  # Also when it ends early: later turns must know of a side effect.
            turn.answers += messages[1:] if spec.add_to_output else []
            for at, part in turn.transcript.internal[earlier:]:
                turn.note("internal", at=at, message=part)

    def start_pipeline(self, floor: Floor) -> Message | None:
        """If the team starts with a pipeline, the agent calls it before each of its answers, without being asked."""
        if self.spec.start not in self.team.errands or floor.seat.member is not self.team.main:
            return None
        call = Call(f"start{floor.turn.record.number:04}", Function(TRANSFER, as_text({"name": self.spec.start})))
        return Message("assistant", "", [call])

    def allows(self, effect: Effect, *, public: bool) -> bool:
        whitelists = [by_name(role.tools) for role in self.spec.roles if self.spec.enable_tools]
        specs = [named[effect.tool][0] for named in whitelists if effect.tool in named]
        needed = [approver_of(spec, effect.arguments, public=public) for spec in specs if not spec.mock]
        return any(STRICTNESS.index(each) <= STRICTNESS.index(effect.approved_by) for each in needed)
