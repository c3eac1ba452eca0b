"""A conversation in the terminal."""

import asyncio
import getpass
import re
import sys
from collections.abc import Callable
from functools import partial

from builder.caller import Caller
from builder.errors import PlatformError
from runtime.channels import plain
from runtime.engine.records import Delta, Done, Event, Stage, ToolCall, ToolUse, TurnRecord
from runtime.turns import admission, conversations, keeper, talking
from runtime.turns.tickets import Incoming

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def converse(caller: Caller, slug: str, environment: str) -> bool:
    """Until the input or the conversation ends. Returns whether every turn went well."""
    turn = asyncio.run(take_turn(partial(conversations.start, caller, slug, environment, None, {})))
    well = not turn.error
    while not turn.ends_conversation and (text := read(turn)) is not None:
        admit, paused = partial(admission.admit, caller, turn.conversation, Incoming(text)), None
        if turn.approvals and (decision := plain.decision_in(text)):
            admit, paused = partial(admission.decide, caller, turn.approvals[0].id, decision), turn
        try:
            turn = asyncio.run(take_turn(admit, paused))
            well = well and not turn.error
        except PlatformError as refusal:
            write(f"Error: {refusal.message}\n", aside=True)
            well = False
            if refusal.code == "already_decided":  # In the inbox, or by the clock.
                turn.approvals = []
    return well


async def take_turn(admit: Callable[[], admission.Admitted], paused: TurnRecord | None = None) -> TurnRecord:
    """A turn that goes on after it `paused` sends its events from the start. Those are not shown again."""
    said = len(paused.text) if paused else 0
    called = {part.id for part in paused.messages if isinstance(part, ToolUse)} if paused else set()
    async with keeper.keeping(resume=False):
        turn = await talking.submit(admit)
        try:
            async for batch in talking.follow(turn):
                for event in batch:
                    if isinstance(event, Delta):
                        event, said = Delta(event.text[said:]), max(said - len(event.text), 0)
                    if not (isinstance(event, ToolCall) and event.id in called):
                        show(event)
                    if isinstance(event, Done):
                        return event.turn
        except asyncio.CancelledError:  # Ctrl-C
            keeper.stop([turn[:2]])
            raise
    raise AssertionError("A turn's events end with Done.")


def show(event: Event) -> None:
    match event:
        case Delta(text):
            write(text)
        case ToolCall(name=name, arguments=arguments):
            write(f"[{name} {arguments}]\n", aside=True)
        case Stage(label=label, status="done" | "failed" as status):
            write(f"[{label}: {status}]\n", aside=True)
        case Done(turn):
            write("\n" if turn.text else "")
            write(f"Error: {turn.error.message}\n" if turn.error else "", aside=True)
            write("".join(f"  [{reply.label}]\n" for reply in turn.quick_replies), aside=True)
            for approval in turn.approvals[:1]:
                values = approval.arguments | approval.bound
                fields = "".join(f"  {approval.labels.get(name, name)}: {values[name]!r}\n" for name in values)
                write(f"{approval.title}\n{fields}Run it? (yes or no)\n", aside=True)


def write(text: str, *, aside: bool = False) -> None:
    """Only the agent's words go to standard output. A model's control characters must not steer the terminal."""
    print(CONTROL.sub("", text), end="", file=sys.stderr if aside else sys.stdout, flush=True)


def read(last: TurnRecord) -> str | None:
    """The next line that is not empty, or None at the end of the input."""
    ask = getpass.getpass if last.ask and last.ask.kind == "secret" else input
    try:
        while not (line := ask("\n> ") if sys.stdin.isatty() else input()).strip():
            pass
    except EOFError:
        return None
    return line
