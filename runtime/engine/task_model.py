"""A task's model, for one turn: which one answers, how much of the history it gets, and what that costs."""

import logging
from typing import Any

from builder import limits
from builder.errors import PlatformError
from builder.spec.role import ModelChoice, Role
from runtime.engine.turn import Turn
from runtime.providers import calling
from runtime.providers.base import Endpoint, Message, OnText, Reply, Request, ignore
from runtime.providers.failures import ModelFailure

log = logging.getLogger(__name__)


class TaskModel:
    def __init__(self, settings: Role, task: str, turn: Turn) -> None:
        self.settings, self.task, self.turn = settings, task, turn
        self.history = turn.history[max(len(turn.history) - settings.history, 0) if settings.history >= 0 else 0 :]
        self.given_up = 0
        """How many of the models failed. They are not tried again in this turn."""

    async def ask(
        self, key: str, system: list[Message], messages: list[Message], tools: list[dict[str, Any]], on_text: OnText
    ) -> Message:
        """The answer to the history and this turn's `messages`. It is kept in the journal under `key`."""
        if not (reply := self.turn.journal.read(key, Reply)):
            reply = await self.from_any_model(system, self.history, messages, tools, on_text)
            self.turn.journal.write(key, reply)
        self.count(reply)
        return reply.message

    async def ask_aside(self, instructions: str, text: str) -> str:
        """A question of a tool's own, which the user does not see."""
        reply = await self.from_any_model([Message("system", instructions)], [], [Message("user", text)], [], ignore)
        self.count(reply)
        return reply.message.content

    async def from_any_model(
        self,
        system: list[Message],
        history: list[list[Message]],
        messages: list[Message],
        tools: list[dict[str, Any]],
        on_text: OnText,
    ) -> Reply:
        """Until the user has seen text, a model that is down gives way to the next, and a long history is halved."""
        choices, at, causes = self.settings.models, self.given_up, []
        while True:
            choice, is_last = choices[at], at == len(choices) - 1
            endpoint, name = self.resolve(choice)
            earlier = [message for exchange in history for message in exchange]
            request = Request(name, [*system, *earlier, *messages], tools, choice.temperature, choice.timeout_ms / 1000)
            request.on_progress = self.turn.transcript.show_stage
            if self.settings.log_requests:  # Without the history, which the conversation already shows.
                names = [tool["function"]["name"] for tool in tools]
                sent = {"model": name, "temperature": choice.temperature, "tools": names}
                self.note("request", sent | {"earlier_messages": len(earlier), "messages": system + messages})
            try:
                return await calling.call(endpoint, request, on_text, limits.MODEL_ATTEMPTS if is_last else 1)
            except ModelFailure as failure:
                is_unseen = not self.turn.transcript.pieces
                if is_unseen and failure.code == "model_context" and history:
                    del history[: (len(history) + 1) // 2]
                elif is_unseen and failure.is_outage and not is_last:
                    log.warning("%s A fallback model takes over.", failure.message)
                    self.note("fallback", {"cause": failure.message})
                    causes.append(failure.message)
                    at = self.given_up = at + 1
                else:
                    raise ModelFailure(" ".join([*causes, failure.message]), failure.code) from None

    def resolve(self, choice: ModelChoice) -> tuple[Endpoint, str]:
        name = choice.connection
        if not (endpoint := self.turn.endpoints.get(name)):
            missing = f'The connection "{name}" does not exist.' if name else "The workspace has no connection."
            raise PlatformError(f"{missing} Add it in the admin.", code="model_missing")
        if not (model := choice.name or endpoint.model):
            cause = f'Neither the agent nor the connection "{endpoint.name}" names a model.'
            raise PlatformError(cause, code="model_missing")
        return endpoint, model

    def count(self, reply: Reply) -> None:
        self.turn.record.count(reply.usage, reply.cost)
        if self.settings.log_responses:
            self.note("response", {"message": reply.message, "usage": reply.usage})

    def note(self, kind: str, body: dict[str, Any]) -> None:
        self.turn.log.append({"kind": kind, "task": self.task, "body": body})
