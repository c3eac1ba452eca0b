"""The model loop: ask the model, run the tools it asks for, and ask again until it answers."""

from builder import limits
from builder.spec.llm import LlmStep
from builder.spec.tools import by_name
from runtime.engine import calls
from runtime.engine.approvals import STRICTNESS, approver_of
from runtime.engine.task_model import TaskModel
from runtime.engine.team import Floor, Member, Team
from runtime.engine.turn import Effect, Turn
from runtime.providers.base import Message, ignore
from runtime.providers.failures import ModelFailure


class Llm:
    def __init__(self, spec: LlmStep) -> None:
        self.spec, self.team = spec, Team(spec)

    async def __call__(self, turn: Turn) -> None:
        floor = Floor(self.team, turn)
        if turn.has_any(self.spec.actions) and not floor.follow_button():
            await Loop(self.spec, floor, turn).run()
        floor.close()

    def allows(self, effect: Effect, *, public: bool) -> bool:
        whitelists = [by_name(role.tools) for role in self.spec.roles if self.spec.enable_tools]
        specs = [named[effect.tool][0] for named in whitelists if effect.tool in named]
        needed = [approver_of(spec, effect.arguments, public=public) for spec in specs if not spec.mock]
        return any(STRICTNESS.index(each) <= STRICTNESS.index(effect.approved_by) for each in needed)


class Loop:
    """One task in one turn."""

    def __init__(self, spec: LlmStep, floor: Floor, turn: Turn) -> None:
        self.spec, self.floor, self.turn = spec, floor, turn
        self.messages = [Message("user", turn.memory.input or "(The conversation begins.)")]
        self.member: Member | None = None

    async def run(self) -> None:
        turn = self.turn
        try:
            for number in range(limits.MODEL_ROUNDS):
                if self.member is not self.floor.holder:
                    await self.take_over(self.floor.holder)
                message = await self.ask(key := f"{turn.step_number}.{number}")
                if not message.tool_calls:
                    turn.memory.llm[self.spec.id] = message.content
                    return
                await self.use_tools(message, key)
        finally:  # Also when it ends early: later turns must know of a side effect.
            turn.answers += self.messages[1:] if self.spec.add_to_output else []
        cause = f"The model asked for tools {limits.MODEL_ROUNDS} times in a row without answering, so it was stopped."
        raise ModelFailure(cause, "step_limit")

    async def take_over(self, member: Member) -> None:
        self.member, self.model = member, TaskModel(member.role, self.spec.id, self.turn)
        self.context = self.turn.tool_context(self.model.ask_aside)
        self.tools, troubles = await member.toolbox.open(self.context)
        self.schemas = [*(tool.schema for tool in self.tools.values()), *self.floor.team.schemas[member.name]]
        for trouble in troubles:
            self.model.note("tools_missing", {"cause": trouble})
        missing = "Some of your tools are out of reach at the moment. Say so if you need one." if troubles else ""
        prompt = "\n\n".join(filter(None, [member.prompt(self.turn, is_new=self.floor.is_new), missing]))
        self.system = [Message("system", prompt)] if prompt else []
        self.floor.keep()

    async def ask(self, key: str) -> Message:
        transcript, is_shown = self.turn.transcript, self.spec.add_to_output
        on_text = transcript.stream if is_shown else ignore
        message = await self.model.ask(key, self.system, self.messages, self.schemas, on_text)
        if is_shown:
            transcript.end_message(message.content)
        if message.content or message.tool_calls:
            self.messages.append(message)
        return message

    async def use_tools(self, message: Message, key: str) -> None:
        """A handoff comes last, so the reply's other calls are still those of the member who made them."""
        floor, turn = self.floor, self.turn
        asked = [calls.Call(each, f"{key}.{at}", turn, self.context) for at, each in enumerate(message.tool_calls)]
        own = [call for call in asked if call.name not in floor.team.tools]
        try:
            try:
                for call in own:
                    call.prepare(self.tools, floor.check_order)
                await calls.run(own, turn)
            finally:
                floor.note_done([call.name for call in own if call.result and call.result.status == "done"])
            for call in asked:
                call.result = call.result or floor.answer(call.name, call.arguments)
        finally:
            self.messages += [call.message() for call in asked]
