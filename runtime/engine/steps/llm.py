"""The model loop: ask the model, run the tools it asks for, and ask again until it answers."""

import asyncio
import re

from builder import limits
from builder.spec import templates
from builder.spec.llm import LlmStep
from runtime.engine.records import ToolUse
from runtime.engine.task_model import TaskModel
from runtime.engine.turn import Turn
from runtime.providers.base import Call, Message, ignore
from runtime.providers.failures import ModelFailure
from runtime.tools import running
from runtime.tools.context import ToolContext


class Llm:
    def __init__(self, spec: LlmStep) -> None:
        self.spec = spec
        self.tools = {name: running.registered(name) for name in spec.allowed_tools}
        self.schemas = [tool.schema for tool in self.tools.values()]

    async def __call__(self, turn: Turn) -> None:
        if turn.has_any(self.spec.actions):
            await Loop(self, turn).run()


class Loop:
    """One task in one turn."""

    def __init__(self, task: Llm, turn: Turn) -> None:
        self.task, self.spec, self.turn = task, task.spec, turn
        spec = task.spec
        prompt = templates.render(spec.prompt_template, turn.values()) if spec.prompt_template else spec.prompt
        self.system = [Message("system", prompt)] if prompt else []
        self.model = TaskModel(spec, spec.id, turn)
        self.messages = [Message("user", turn.memory.input or "(The conversation begins.)")]

    async def run(self) -> None:
        turn = self.turn
        for number in range(limits.MODEL_ROUNDS):
            key = f"{turn.step_number}.{number}"
            message = await self.ask(key)
            if message.content or message.tool_calls:
                self.messages.append(message)
            if not message.tool_calls:
                turn.memory.llm[self.spec.id] = message.content
                turn.answers += self.messages[1:] if self.spec.add_to_output else []
                return
            uses = [self.use(call, f"{key}.{at}") for at, call in enumerate(message.tool_calls)]
            self.messages += [await uses[0]] if len(uses) == 1 else await asyncio.gather(*uses)
        cause = f"The model asked for tools {limits.MODEL_ROUNDS} times in a row without answering, so it was stopped."
        raise ModelFailure(cause, "step_limit")

    async def ask(self, key: str) -> Message:
        transcript, is_shown = self.turn.transcript, self.spec.add_to_output
        on_text = transcript.stream if is_shown else ignore
        message = await self.model.ask(key, self.system, self.messages, self.task.schemas, on_text)
        if is_shown:
            transcript.end_message(message.content)
        return message

    async def use(self, call: Call, key: str) -> Message:
        turn, function = self.turn, call.function
        arguments = running.parse_arguments(function.arguments)
        use = ToolUse(call.id, function.name, function.arguments if arguments is None else arguments)
        turn.transcript.begin_tool(use)
        if not (result := turn.journal.read(key, running.Result)):
            call_key = f"{turn.record.conversation}-{turn.record.number}-{key}"
            context = ToolContext(turn.resources, turn.user, turn.properties, call_key, self.model.ask_aside)
            result = await running.run(self.task.tools, function.name, arguments, context)
            turn.journal.write(key, result)
        turn.transcript.end_tool(use, result.text, result.failed)

        # The call goes back to the provider with every later request, and strict ones refuse a malformed one.
        function.name = re.sub(r"[^\w-]", "_", function.name, flags=re.ASCII)[:64] or "unnamed"
        function.arguments = "{}" if arguments is None else function.arguments
        return Message("tool", result.text, tool_call_id=call.id)
