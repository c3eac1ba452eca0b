"""The model loop: ask the model, run the tools it asks for, and ask again until it answers."""

import asyncio
import re
from typing import Any

from builder import limits
from builder.errors import PlatformError
from builder.spec import templates
from builder.spec.llm import LlmStep
from runtime.engine.records import ToolUse
from runtime.engine.turn import Turn
from runtime.providers import calling
from runtime.providers.base import Call, Endpoint, Message, Reply, Request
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
        self.history = turn.history if spec.history < 0 else turn.history[max(len(turn.history) - spec.history, 0) :]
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
        turn = self.turn
        if not (reply := turn.journal.read(key, Reply)):
            reply = await self.call_model()
            turn.journal.write(key, reply)
        turn.record.usage += reply.usage
        if self.spec.log_responses:
            self.log("response", {"message": reply.message, "usage": reply.usage})
        if self.spec.add_to_output:
            turn.transcript.end_message(reply.message.content)
        return reply.message

    async def call_model(self) -> Reply:
        """If the history is more than the model can take, drop its older half, exchange by whole exchange."""
        choice, endpoint = self.spec.model, self.endpoint()
        on_text = self.turn.transcript.stream if self.spec.add_to_output else lambda _: None
        while True:
            earlier = [message for exchange in self.history for message in exchange]
            messages = [*self.system, *earlier, *self.messages]
            model = choice.name or endpoint.model
            request = Request(model, messages, self.task.schemas, choice.temperature, choice.timeout_ms / 1000)
            if self.spec.log_requests:  # Without the history, which the conversation already shows.
                sent = {"model": model, "temperature": choice.temperature, "tools": list(self.task.tools)}
                self.log("request", sent | {"earlier_messages": len(earlier), "messages": self.system + self.messages})
            try:
                return await calling.call(endpoint, request, on_text)
            except ModelFailure as failure:
                if failure.code != "model_context" or not self.history or self.turn.transcript.pieces:
                    raise
                self.history = self.history[(len(self.history) + 1) // 2 :]

    async def ask_aside(self, instructions: str, text: str) -> str:
        """A question of a tool's own, which the user does not see."""
        choice, endpoint = self.spec.model, self.endpoint()
        messages = [Message("system", instructions), Message("user", text)]
        request = Request(choice.name or endpoint.model, messages, [], choice.temperature, choice.timeout_ms / 1000)
        reply = await calling.call(endpoint, request, lambda _: None)
        self.turn.record.usage += reply.usage
        return reply.message.content

    def endpoint(self) -> Endpoint:
        name = self.spec.model.connection
        if not (endpoint := self.turn.endpoints.get(name)):
            missing = f'The connection "{name}" does not exist.' if name else "The workspace has no connection."
            raise PlatformError(f"{missing} Add it in the admin.", code="model_missing")
        if not (self.spec.model.name or endpoint.model):
            raise PlatformError(
                f'Neither the agent nor the connection "{endpoint.name}" names a model.', code="model_missing"
            )
        return endpoint

    async def use(self, call: Call, key: str) -> Message:
        turn, function = self.turn, call.function
        arguments = running.parse_arguments(function.arguments)
        use = ToolUse(call.id, function.name, function.arguments if arguments is None else arguments)
        turn.transcript.begin_tool(use)
        if not (result := turn.journal.read(key, running.Result)):
            call_key = f"{turn.record.conversation}-{turn.record.number}-{key}"
            context = ToolContext(turn.resources, turn.user, turn.properties, call_key, self.ask_aside)
            result = await running.run(self.task.tools, function.name, arguments, context)
            turn.journal.write(key, result)
        turn.transcript.end_tool(use, result.text, result.failed)

        # The call goes back to the provider with every later request, and strict ones refuse a malformed one.
        function.name = re.sub(r"[^\w-]", "_", function.name, flags=re.ASCII)[:64] or "unnamed"
        function.arguments = "{}" if arguments is None else function.arguments
        return Message("tool", result.text, tool_call_id=call.id)

    def log(self, kind: str, body: dict[str, Any]) -> None:
        self.turn.log.append({"kind": kind, "task": self.spec.id, "body": body})
