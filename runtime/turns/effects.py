"""A side effect is recorded before and after it happens. These run on the database thread."""

from typing import cast

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from builder import audit
from builder.caller import Caller
from builder.errors import Conflict, NotFound
from builder.spec.tools import by_name
from runtime import notices
from runtime.engine.approvals import in_words as tool_in_words
from runtime.engine.records import ToolStatus
from runtime.engine.turn import Effect
from runtime.models import Conversation, SideEffect, Turn
from runtime.tools.running import Result, as_text
from runtime.turns import leases, store
from runtime.turns.programs import program_of
from runtime.turns.tickets import Ticket

Status = SideEffect.Status
INTERRUPTED = Result.unknown("The server was interrupted during the call.")
RESTORED = Result.unknown("The server was restored from a backup, and may have made this call since that was taken.")
STOPPED = Result("The user stopped this turn, so the call did not run.", "rejected")
NOT_ALLOWED = Result.error("The agent has changed, and no longer allows this call. It did not run.")
IN_DOUBT = Result.error("This very call was made before, and its outcome is unknown. Staff must check that first.")


def of_turn(conversation_id: str, number: int) -> QuerySet[SideEffect]:
    return SideEffect.objects.filter(conversation_id=conversation_id, turn_number=number)


def begin(ticket: Ticket, effect: Effect, journal: str) -> tuple[Result | None, bool]:
    """The result that stands in for the call, or None if it is to be made; and whether it may be sent again."""
    row = leases.hold(ticket, journal)
    live = row.live_version_id
    is_allowed = live == ticket.program.version_id or bool(live and program_of(live).allows(effect))
    if begun := of_turn(row.id, ticket.number).filter(key=effect.key).first():
        if begun.status != Status.STARTED:
            return Result(begun.result, cast(ToolStatus, begun.status)), False
        return INTERRUPTED, effect.idempotent and is_allowed and begun.is_call(effect.tool, effect.arguments)
    is_stopping, is_restored = leases.held(ticket).values_list("stop_requested", "restored").get()
    if is_stopping:
        return STOPPED, False
    if not is_allowed:
        return NOT_ALLOWED, False
    in_doubt = SideEffect.unknown(row.workspace_id).filter(conversation_id=row.id)
    if any(earlier.is_call(effect.tool, effect.arguments) for earlier in in_doubt):
        return IN_DOUBT, False
    place = {"workspace_id": row.workspace_id, "conversation_id": row.id, "turn_number": ticket.number}
    keys = {"key": effect.key, "idempotency_key": f"{ticket.key_prefix}-{effect.key}"}
    SideEffect.objects.create(**place, **keys, tool=effect.tool, arguments=effect.arguments)
    return (RESTORED, False) if is_restored else (None, effect.idempotent)


def end(ticket: Ticket, effect: Effect, result: Result, journal: str) -> None:
    leases.hold(ticket, journal)
    leases.held(ticket).update(crashes=0)
    ours = of_turn(ticket.conversation_id, ticket.number).filter(key=effect.key, status=Status.STARTED)
    if result.status == "unknown":
        announce_unknown(ours)
    ours.update(status=result.status, result=result.text.replace("\0", ""))


def close(ticket: Ticket) -> None:
    """The turn has ended, so nothing will learn any more about a call that it began."""
    begun = of_turn(ticket.conversation_id, ticket.number).filter(status=Status.STARTED)
    announce_unknown(begun)
    begun.update(status=Status.UNKNOWN, result=INTERRUPTED.text)


def announce_unknown(calls: QuerySet[SideEffect]) -> None:
    for call in calls.all():
        subject = f"the outcome of “{tool_in_words(call.tool)}” is unknown"
        text = "The call was sent, but no clear answer came back. Please look it up in the other system."
        which = {"side_effect": call.pk, "tool": call.tool}
        notices.notify_about(call.conversation_id, notices.Event.UNKNOWN_OUTCOME, subject, text, **which)


def in_words(ticket: Ticket) -> str:
    """What the turn did, for a model that will not see the calls themselves."""
    made = of_turn(ticket.conversation_id, ticket.number).order_by("id")
    return "\n".join(f"I called {each.tool}: {each.result or INTERRUPTED.text}" for each in made)


@transaction.atomic
def resolve(caller: Caller, effect_id: int, *, happened: bool) -> None:
    """Staff have found out an unknown outcome. Until then, the same call is refused in that conversation."""
    caller.require("operator")
    if not (effect := SideEffect.objects.within(caller.workspace_id).filter(pk=effect_id).first()):
        raise NotFound("There is no such side effect.")
    if not (row := store.lock(effect.conversation_id)):
        raise NotFound("The conversation was deleted.")
    found = {"status": Status.DONE if happened else Status.FAILED, "checked_by": caller.name}
    if not SideEffect.unknown(caller.workspace_id).filter(pk=effect_id).update(**found, checked_at=timezone.now()):
        raise Conflict("The outcome of this call is not in doubt.", code="already_decided")
    Conversation.objects.filter(pk=row.id).update(findings=row.findings + finding_of(effect, happened=happened))
    audit.record(caller, "settled", effect, "It happened" if happened else "It did not happen")


def finding_of(effect: SideEffect, *, happened: bool) -> str:
    """A line for the model, without the bound arguments. Empty for a call that no model made."""
    turn = Turn.objects.only("version_id").get(conversation_id=effect.conversation_id, number=effect.turn_number)
    if effect.tool not in by_name(tools := program_of(turn.version_id).spec.tools()):
        return ""
    own = {name: value for name, value in effect.arguments.items() if not any(name in tool.bind for tool in tools)}
    verdict = "It did happen, so do not repeat it." if happened else "It did not happen, so it can be made again."
    return f"Staff have checked your call {effect.tool}({as_text(own)[:500]}), whose outcome was unknown. {verdict}\n"
