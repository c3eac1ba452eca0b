"""A side effect is recorded before and after it happens. These run on the database thread."""

from django.db.models import QuerySet
from django.utils import timezone

from builder.caller import Caller
from builder.errors import Conflict, NotFound
from runtime.engine.turn import Effect
from runtime.models import SideEffect
from runtime.tools.running import Result
from runtime.turns import leases
from runtime.turns.programs import program_of
from runtime.turns.tickets import Ticket


def of_turn(conversation_id: str, number: int) -> QuerySet[SideEffect]:
    return SideEffect.objects.filter(conversation_id=conversation_id, turn_number=number)


def begin(ticket: Ticket, effect: Effect, journal: str) -> Result | None:
    """None if the call is to be made. Otherwise the result that stands in for it."""
    row = leases.hold(ticket, journal)
    was_begun = of_turn(row.id, ticket.number).filter(key=effect.key).exists()
    live = row.live_version_id
    is_allowed = live == ticket.program.version_id or (live and program_of(live).allows(effect))
    if was_begun:
        return (
            None if effect.idempotent and is_allowed else Result.unknown("The server was interrupted during the call.")
        )
    if not is_allowed:
        return Result.error("The agent has changed, and no longer allows this call. It did not run.")
    in_doubt = SideEffect.objects.filter(conversation_id=row.id, tool=effect.tool, status=SideEffect.Status.UNKNOWN)
    if any(earlier.arguments == effect.arguments for earlier in in_doubt):
        return Result.error("This very call was made before, and its outcome is unknown. Staff must check that first.")
    place = {"workspace_id": row.workspace_id, "conversation_id": row.id, "turn_number": ticket.number}
    SideEffect.objects.create(**place, key=effect.key, tool=effect.tool, arguments=effect.arguments)
    return None


def end(ticket: Ticket, effect: Effect, result: Result, journal: str) -> None:
    leases.hold(ticket, journal)
    ours = of_turn(ticket.conversation_id, ticket.number).filter(key=effect.key)
    ours.update(status=result.status, result=result.text.replace("\0", ""))


def close(ticket: Ticket) -> None:
    """The turn has ended, so nothing will learn any more about a call that it began."""
    begun = of_turn(ticket.conversation_id, ticket.number).filter(status=SideEffect.Status.STARTED)
    begun.update(status=SideEffect.Status.UNKNOWN)


def resolve(caller: Caller, effect_id: int, *, happened: bool) -> None:
    """Staff have found out an unknown outcome. Until then, the same call is refused in that conversation."""
    caller.require_builder()
    if not SideEffect.objects.within(caller.workspace_id).filter(pk=effect_id).exists():
        raise NotFound("There is no such side effect.")
    status = SideEffect.Status.DONE if happened else SideEffect.Status.FAILED
    unknown = SideEffect.objects.filter(pk=effect_id, status=SideEffect.Status.UNKNOWN)
    if not unknown.update(status=status, checked_by=caller.name, checked_at=timezone.now()):
        raise Conflict("Its outcome is already known.")
