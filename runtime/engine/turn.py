"""One turn while it runs: all that its steps may read and change."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from builder.caller import SIGNED, Caller
from builder.spec.agent import Profile
from builder.spec.expressions import Term
from builder.spec.tools import Approver
from runtime.engine.journal import Journal
from runtime.engine.records import HIDDEN, Approval, Spent, TurnRecord
from runtime.engine.state import Memory, Offer, State
from runtime.engine.traces import Entry
from runtime.engine.transcript import Transcript
from runtime.providers.base import Endpoint, Message
from runtime.tools.context import Resources, ToolContext
from runtime.tools.running import Result

MOCKED = '{"ok": true}'
Requests = dict[str, tuple[Approval, int]]
"""By the call's key: what is to be approved, and the seconds after which that expires."""


class Effect(NamedTuple):
    """A call that changes something outside. `key` is its place in the turn, the same whenever the turn is run."""

    key: str
    tool: str
    arguments: dict[str, Any]
    idempotent: bool = False
    approved_by: Approver = "none"


class Wish(NamedTuple):
    """A call of a tool that asks for a person."""

    tool: str
    arguments: dict[str, Any]


class Withdrawn(Exception):
    """The user no longer wants this turn, so it ends as cancelled."""


class Host(Protocol):
    """What the engine needs from the server."""

    def seal(self, text: str) -> str: ...

    def unseal(self, sealed: str) -> str: ...

    async def past(self, turn: Turn) -> list[Memory]:
        """The earlier completed turns, newest first."""

    async def decisions(self, turn: Turn, requests: Requests) -> dict[str, str]:
        """The statuses of those that are decided. If none is, the turn pauses and this does not return."""

    async def afford(self, turn: Turn) -> None:
        """Before each call to a model. Raises `PlatformError` if a budget is spent."""

    async def act(self, effect: Effect, perform: Callable[[], Awaitable[Result]]) -> Result:
        """Perform it at most once, whatever crashes, unless it is idempotent."""


@dataclass(slots=True)
class Turn:
    record: TurnRecord
    key_prefix: str
    transcript: Transcript
    journal: Journal
    host: Host
    resources: Resources
    profile: Profile
    caller: Caller
    user: str
    text: str = field(repr=False)
    """The message in clear. Steps read `memory.input`, which hides a secret."""
    context: dict[str, Any]
    state: State
    history: list[list[Message]]
    endpoints: dict[str, Endpoint]
    """By the connection's name; the default one also under the empty name."""
    remembered: dict[str, Any]
    """The user's long-term properties."""

    history_numbers: list[int] = field(default_factory=list)
    """The number of each exchange's turn. Negative for those that came with the message."""
    instructions: str = ""
    """What the client adds to the system prompt."""
    findings: str = ""
    """What staff have found out about calls with an unknown outcome."""
    sent_context: dict[str, Any] = field(default_factory=dict)
    """The part of the context that came with this message."""
    step_number: int = 0
    left_for_last: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """What steps want done once all of them have run."""
    memory: Memory = field(default_factory=Memory)
    chosen: Offer | None = None
    """The quick reply that the message names."""
    offered: list[Offer] = field(default_factory=list)
    """The last turn's quick replies. Those of this turn gather in `state.offers`."""
    past: list[Memory] = field(default_factory=list)
    step_properties: dict[str, Any] = field(default_factory=dict)
    to_remember: dict[str, Any] = field(default_factory=dict)
    answers: list[Message] = field(default_factory=list)
    """What later turns show the model as the agent's side of this one."""
    trace: list[Entry] = field(default_factory=list)
    uncharged: Spent = field(default_factory=Spent)
    mocks: dict[str, str] | None = None
    """Set in a trial, where no side effect is real: the results to give, by the tool's name."""
    wishes: list[Wish] = field(default_factory=list)
    acted: bool = False
    """Whether it did something that later turns must know of, however it ends. `state.notes` is then kept."""
    in_course: bool = False
    """Whether a goal or a flow is half done. The next turn then runs on this version."""

    @property
    def properties(self) -> dict[str, Any]:
        return self.remembered | self.state.properties | self.step_properties

    @property
    def user_id(self) -> str:
        return self.user.removeprefix(SIGNED) if self.caller.is_signed else self.user

    def leave_to_staff(self, takeover: Any) -> None:
        """In place of the agent's steps. Its last question no longer stands."""
        self.record.takeover = takeover
        self.state.offers, self.state.ask, self.state.expects = [], None, ""

    @property
    def languages(self) -> tuple[str, str]:
        """The conversation's language with and without its region, as in de-at and de."""
        given = self.context.get("lang") or self.state.properties.get("lang") or self.remembered.get("lang") or "en"
        return (language := str(given).lower()), language.partition("-")[0]

    def set_property(self, name: str, value: Any, scope: str = "conversation") -> None:
        if scope == "step":
            self.step_properties[name] = value
            return
        self.forget(name)
        if scope == "secret":
            secret = self.text.strip() if value == HIDDEN == self.memory.input else str(value)
            self.state.secrets[name], value = self.host.seal(secret), HIDDEN
            self.hide(secret)
        elif scope == "long_term" and self.user:
            self.to_remember[name] = self.remembered[name] = value
            return
        self.state.properties[name] = value

    def forget(self, name: str) -> None:
        for values in (self.step_properties, self.state.properties, self.state.secrets):
            values.pop(name, None)

    def reveal(self, name: str) -> str:
        return self.host.unseal(self.state.secrets.get(name, ""))

    def hide(self, secret: str) -> None:
        if secret and secret.casefold() in self.memory.input.casefold():
            self.record.input = self.memory.input = HIDDEN
            self.memory.expressions = [Term("unknown", (Term(HIDDEN),))]
            self.trace = [entry for entry in self.trace if entry["kind"] == "rule"]

    def note(self, kind: str, **facts: Any) -> None:
        self.trace.append({"kind": kind, "at": len(self.record.messages), **facts})

    def trigger(self, *actions: str) -> None:
        self.memory.actions = list(dict.fromkeys([*self.memory.actions, *actions]))

    def has_any(self, actions: list[str]) -> bool:
        triggered = self.memory.actions
        return any(action in triggered for action in actions) or ("*" in actions and bool(triggered))

    def say(self, text: str) -> None:
        if text.strip():
            self.transcript.end_message(text)
            self.answers.append(Message("assistant", text))

    def mocked(self, tool: str, *, reads: bool) -> str | None:
        """What a trial gives in place of the tool's result. None if the tool is to run."""
        return None if self.mocks is None else self.mocks.get(tool, None if reads else MOCKED)

    async def act(self, effect: Effect, perform: Callable[[], Awaitable[Result]]) -> Result:
        """The result of a side effect: from the journal if it has one, and otherwise by performing it."""
        self.acted = True
        return self.journal.read(effect.key, Result) or await self.host.act(effect, perform)

    def tool_context(self, ask_model: Callable[[str, str], Awaitable[str]]) -> ToolContext:
        """Its idempotency key still lacks the call's."""
        kind, key = self.caller.kind, self.key_prefix
        # Neither a member's number nor a stranger's may pass for a customer's, and anybody can send a context.
        user = self.user_id if kind == "key" or self.caller.is_signed else f"{kind}:{self.user}"
        trusted = self.context if kind == "key" else self.caller.vouched
        # A short key is a stand-in such as "ollama", which a result may well hold.
        keys = {endpoint.key for endpoint in self.endpoints.values() if len(endpoint.key) >= 16}
        return ToolContext(self.resources, user, self.properties, key, ask_model, trusted, self.reveal, keys)

    def values(self) -> dict[str, Any]:
        """The roots of paths and templates."""
        self.memory.output = self.record.text
        last = self.state.last and self.state.last.values()
        return {
            "properties": self.properties,
            "context": self.context,
            "memory": {"current": self.memory.values(), "last": last, "past": [each.values() for each in self.past]},
            "user": {"id": self.user_id},
            "conversation": {"id": self.record.conversation, "turn": self.record.number},
        }
