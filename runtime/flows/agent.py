"""A flow: it collects fields, asks for approval and acts. Nothing here needs a server."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, ClassVar

from runtime.flows import reading
from runtime.flows.fields import InputField, OutputField
from runtime.flows.memory import Memory, memory_of
from runtime.flows.messages import AgentResult, AgentStatus, Message
from runtime.flows.threads import call
from runtime.tools.failures import ToolException
lazy from builder.spec.filters import escape_markdown

log = logging.getLogger(__name__)
SORRY = "Sorry, something went wrong."
IN_DOUBT = "Sorry, something went wrong. Please check whether it went through before you try again."


class StandardAgent:
    """Declare fields, and write `on_running`. Each message goes to the handler of the present status."""

    requires_approval: ClassVar[bool] = False
    timeout_ms: ClassVar[int] = 60_000
    """How long the server waits for `on_running`."""
    input_fields: ClassVar[dict[str, InputField]] = {}
    output_fields: ClassVar[dict[str, OutputField]] = {}

    tenant_id: str
    memory: Memory
    status: AgentStatus
    collected_fields: dict[str, Any]
    outputs: dict[str, Any]
    execution_state: dict[str, Any]
    """The author's own values. They last until the flow ends."""
    missing_field: str
    error: Exception | None

    def __init_subclass__(cls) -> None:
        declared = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        cls.input_fields = {name: value for name, value in declared.items() if isinstance(value, InputField)}
        cls.output_fields = {name: value for name, value in declared.items() if isinstance(value, OutputField)}

    def __init__(self, tenant_id: str = "", ask_model: reading.AskModel | None = None) -> None:
        self.tenant_id, self.memory = tenant_id, memory_of(type(self), tenant_id)
        self._ask_model, self._lock = ask_model, asyncio.Lock()
        self._redacted: Callable[[str], str] = str
        self._start_over()

    def _start_over(self) -> None:
        self.status, self.missing_field, self.error = AgentStatus.INITIALIZING, "", None
        self.collected_fields, self.outputs, self.execution_state = {}, {}, {}

    async def reply(self, msg: Message | str) -> AgentResult:
        """Take one message. After the flow has ended, the next one starts it again."""
        message = Message(msg) if isinstance(msg, str) else msg
        async with self._lock:
            if self.status.is_final:
                self._start_over()
            self.error = None
            try:
                return await self._handle(getattr(self, f"on_{self.status}"), message)
            except Exception as error:
                self._log_exception()
                return await self._recover(error, message)
            except asyncio.CancelledError:  # Or the next message would run `on_running` a second time.
                self.status = AgentStatus.CANCELLED
                raise

    async def _handle(self, handler: Callable[[Message], Any], msg: Message) -> AgentResult:
        result = checked(await call(handler, msg))
        self.status, self.missing_field = result.status, result.missing_field
        return result

    async def _recover(self, error: Exception, msg: Message) -> AgentResult:
        self.error, status = error, self.status
        try:
            return await self._handle(self.on_error, msg)
        except Exception:
            self._log_exception()
            self.status = status
            return await StandardAgent.on_error(self, msg)

    def _log_exception(self) -> None:
        log.error("The flow %s failed\n%s", type(self).__name__, self._redacted(traceback.format_exc()))

    def make_result(self, status: AgentStatus, raw_message: str = "", *, missing_field: str = "") -> AgentResult:
        """Move to `status`, and tell the user `raw_message`."""
        self.status = AgentStatus(status)
        if self.status is AgentStatus.WAITING_FOR_INPUT:
            missing_field = missing_field or self._first_missing()
        cause = f"{type(self.error).__name__}: {self.error}" if self.error else ""
        fields, outputs = dict(self.collected_fields), dict(self.outputs)
        return AgentResult(self.status, str(raw_message), fields, outputs, missing_field, cause)

    async def on_initializing(self, msg: Message) -> AgentResult:
        return await self._go_on(msg, await self._collect(msg))

    async def on_waiting_for_input(self, msg: Message) -> AgentResult:
        if reading.says_only(reading.GIVING_UP, msg.content):
            return self.make_result(AgentStatus.CANCELLED, "Cancelled.")
        return await self._go_on(msg, await self._collect(msg))

    async def on_waiting_for_approval(self, msg: Message) -> AgentResult:
        decision = await call(self.parse_approval, msg.content)
        if decision is False:
            return self.make_result(AgentStatus.CANCELLED, "Cancelled.")
        if decision is True:
            return self._ask({}) or await self._run(msg)
        before = dict(self.collected_fields)
        if question := self._ask(await self._collect(msg)):
            return question
        return await self._ask_for_approval("Please answer yes or no.\n" if self.collected_fields == before else "")

    async def on_running(self, msg: Message) -> AgentResult:
        """The flow's work. Without it, a flow only collects its fields."""
        return self.make_result(AgentStatus.COMPLETED, "Thank you, that is all I need.")

    async def on_error(self, msg: Message) -> AgentResult:
        """`self.error` is the exception, and `self.status` the status in which it was raised."""
        has_run = self.status in (AgentStatus.RUNNING, AgentStatus.COMPLETED)
        may_have_acted = has_run and not isinstance(self.error, ToolException)
        return self.make_result(AgentStatus.ERROR, IN_DOUBT if may_have_acted else SORRY)

    def get_approval_prompt(self) -> str:
        values = {name: value for name in self.input_fields if (value := getattr(self, name)) is not None}
        lines = [f"- {name.replace('_', ' ').capitalize()}: {escape_markdown(value)}" for name, value in values.items()]
        return "\n".join([*lines, "", "Shall I go ahead? (yes/no)"]).lstrip()

    def parse_approval(self, text: str) -> bool | None:
        """None for anything but a plain yes or no. A model never decides this."""
        return True if reading.says_only(reading.YES, text) else False if reading.says_only(reading.NO, text) else None

    async def extract_fields(self, text: str) -> dict[str, Any]:
        """The values that a message gives, before they are validated."""
        if self._ask_model and self.input_fields:
            instructions = reading.instructions_for(self.input_fields, self.collected_fields, self.missing_field)
            if (values := reading.values_in(await call(self._ask_model, instructions, text))) is not None:
                return values
        return {self.missing_field: text} if self.missing_field else {}

    async def _collect(self, msg: Message) -> dict[str, str]:
        """Fill fields from the message. Returns the validators' objections, by field."""
        values, objections = await call(self.extract_fields, msg.content), {}
        for name, field in self.input_fields.items():
            if value := reading.as_typed(values.get(name)):
                if objection := await field.objection_to(value):
                    objections[name] = objection
                setattr(self, name, None if objection else value)
        return objections

    def _first_missing(self) -> str:
        required = (name for name, field in self.input_fields.items() if field.required)
        return next((name for name in required if name not in self.collected_fields), "")

    async def _go_on(self, msg: Message, objections: dict[str, str]) -> AgentResult:
        if question := self._ask(objections):
            return question
        return await (self._ask_for_approval() if self.requires_approval else self._run(msg))

    def _ask(self, objections: dict[str, str]) -> AgentResult | None:
        if not (name := next(iter(objections), "") or self._first_missing()):
            return None
        text = "\n".join([*objections.values(), self.input_fields[name].prompt])
        return self.make_result(AgentStatus.WAITING_FOR_INPUT, text, missing_field=name)

    async def _ask_for_approval(self, remark: str = "") -> AgentResult:
        return self.make_result(AgentStatus.WAITING_FOR_APPROVAL, remark + await call(self.get_approval_prompt))

    async def _run(self, msg: Message) -> AgentResult:
        self.status = AgentStatus.RUNNING
        return await self._handle(self.on_running, msg)

    def checkpoint(self) -> dict[str, Any]:
        """All that `restore` needs to go on from here."""
        return deepcopy({name: getattr(self, name) for name in CHECKPOINTED})

    def restore(self, checkpoint: Mapping[str, Any]) -> None:
        if checkpoint["tenant_id"] != self.tenant_id:
            raise ValueError("This checkpoint belongs to another tenant.")
        vars(self).update(deepcopy({name: checkpoint[name] for name in CHECKPOINTED}))
        self.status = AgentStatus(self.status)


CHECKPOINTED = ("tenant_id", "status", "missing_field", "collected_fields", "outputs", "execution_state")


def checked(result: object) -> AgentResult:
    if not isinstance(result, AgentResult):
        raise TypeError(f"A handler must return self.make_result(...), not {type(result).__name__}.")
    return result
