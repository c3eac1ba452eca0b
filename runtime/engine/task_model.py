"""A task's model, for one turn: which one answers, how much of the history it gets, and what that costs."""

import logging
import time
from asyncio import CancelledError
from typing import Any

from msgspec import Struct

from builder import limits
from builder.errors import PlatformError
from builder.spec.role import ModelChoice, Role
from runtime.engine.turn import Turn
from runtime.providers import calling
from runtime.providers.base import Endpoint, Message, OnText, Reply, Request, ignore
from runtime.providers.failures import ModelFailure
from runtime.tools.loops import on_server_loop

log = logging.getLogger(__name__)


class Answer(Struct):
    """A reply, and how it came about."""

    reply: Reply | None
    connection: str
    model: str
    temperature: float | None
    exchanges: int
    """How many of the history were sent."""
    ms: int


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
        if not (answer := self.turn.journal.read(key, Answer)):
            answer = await self.from_any_model(system, self.history, messages, tools, on_text)
            self.turn.journal.write(key, answer)
        return self.count(answer, system, messages, tools)

    @on_server_loop
    async def ask_aside(self, instructions: str, text: str) -> str:
        """A question of a tool's own, which the user does not see."""
        system, messages = [Message("system", instructions)], [Message("user", text)]
        return self.count(await self.from_any_model(system, [], messages, [], ignore), system, messages, []).content

    async def from_any_model(
        self,
        system: list[Message],
        history: list[list[Message]],
        messages: list[Message],
        tools: list[dict[str, Any]],
        on_text: OnText,
    ) -> Answer:
        """Until the user has seen text, a model that is down gives way to the next, and a long history is halved."""
        await self.turn.host.afford(self.turn)
        choices, at, causes = self.settings.models, self.given_up, []
        while True:
            choice, is_last, started = choices[at], at == len(choices) - 1, time.monotonic()
            endpoint, name = self.resolve(choice)
            earlier = [message for exchange in history for message in exchange]
            request = Request(name, [*system, *earlier, *messages], tools, choice.temperature, choice.timeout_ms / 1000)
            request.on_progress = self.turn.transcript.show_stage
            try:
                reply = await self.call(endpoint, request, on_text, limits.MODEL_ATTEMPTS if is_last else 1)
                ms = round(1000 * (time.monotonic() - started))
                return Answer(reply, endpoint.name, name, request.temperature, len(history), ms)
            except ModelFailure as failure:
                is_unseen = not self.turn.transcript.pieces
                if is_unseen and failure.code == "model_context" and history:
                    del history[: (len(history) + 1) // 2]
                elif is_unseen and failure.is_outage and not is_last:
                    log.warning("%s A fallback model takes over.", failure.message)
                    self.note(f"{failure.message} A fallback model took over.")
                    causes.append(failure.message)
                    at = self.given_up = at + 1
                else:
                    unanswered = Answer(None, endpoint.name, name, request.temperature, len(history), 0)
                    self.trace(unanswered, system, messages, tools)
                    raise ModelFailure(" ".join([*causes, failure.message]), failure.code) from None

    async def call(self, endpoint: Endpoint, request: Request, on_text: OnText, attempts: int) -> Reply:
        """A call that is stopped, or breaks off, is charged by a guess. The provider bills it too."""
        turn = self.turn
        try:
            reply = await calling.call(endpoint, request, on_text, attempts)
        except (CancelledError, ModelFailure) as error:
            if turn.transcript.pieces or isinstance(error, CancelledError):
                reply = await calling.guess(endpoint, request, "".join(turn.transcript.pieces))
                turn.uncharged = turn.uncharged.plus(reply.usage.total, reply.cost)
            raise
        turn.uncharged = turn.uncharged.plus(reply.usage.total, reply.cost)
        return reply

    def resolve(self, choice: ModelChoice) -> tuple[Endpoint, str]:
        name = choice.connection
        if not (endpoint := self.turn.endpoints.get(name)):
            missing = f'The connection "{name}" does not exist.' if name else "The workspace has no connection."
            raise PlatformError(
                f"{missing} Add it in the admin or with `agentplatform connection set`.", code="model_missing"
            )
        if not (model := choice.name or endpoint.model):
            cause = f'Neither the agent nor the connection "{endpoint.name}" names a model.'
            raise PlatformError(cause, code="model_missing")
        return endpoint, model

    def count(
        self, answer: Answer, system: list[Message], messages: list[Message], tools: list[dict[str, Any]]
    ) -> Message:
        assert answer.reply
        self.turn.record.count(answer.reply.usage, answer.reply.cost)
        self.trace(answer, system, messages, tools)
        return answer.reply.message

    def trace(
        self, answer: Answer, system: list[Message], messages: list[Message], tools: list[dict[str, Any]]
    ) -> None:
        """The history is named by its turns, which hold it already. What the client gave has none."""
        turn, reply = self.turn, answer.reply
        facts: dict[str, Any] = {"connection": answer.connection, "model": answer.model, "ms": answer.ms}
        if self.settings.log_requests:
            history = turn.history_numbers[-answer.exchanges :] if answer.exchanges else []
            given = [
                each for number in history if number < 0 for each in turn.history[number - turn.history_numbers[0]]
            ]
            stored = [number for number in history if number > 0]
            sent = {"system": system + given, "history": stored, "messages": list(messages)}
            facts["request"] = sent | {"tools": tools, "temperature": answer.temperature}
        if reply:
            facts |= {"usage": reply.usage, "cost": reply.cost}
            facts |= {"response": reply.message} if self.settings.log_responses else {}
        turn.note("model", sender=turn.transcript.backstage or turn.record.agent, **facts)

    def note(self, trouble: str) -> None:
        self.turn.note("trouble", cause=trouble)
