"""A conversation that begins with the user's message, for channels that have no place for an opening turn."""

from collections.abc import Callable
from functools import lru_cache

from django.db import transaction

from builder.caller import Caller
from builder.models import Environment
from builder.spec.short_form import shorten
from runtime.engine.program import Program
from runtime.turns import admission, permissions
from runtime.turns.tickets import Incoming, Ticket


def begin(
    caller: Caller, slug: str, user: str | None, message_for: Callable[[Program], Incoming]
) -> admission.Admitted:
    """In production. A refused message leaves no conversation behind."""
    agent_id, program = permissions.live_agent(caller, slug, Environment.PRODUCTION)
    message = message_for(program)
    opening: list[Ticket] = []
    with transaction.atomic():
        if is_plain(program):
            counts = {"turns_taken": 1, "turns_finished": 1}
            conversation = admission.create(caller, agent_id, Environment.PRODUCTION, user, **counts)
        else:
            opened, opening = admission.start(caller, slug, Environment.PRODUCTION, user, {})
            conversation = opened.conversation_id
        reference, tickets = admission.admit(caller, conversation, message)
    return reference, opening + tickets


@lru_cache(maxsize=10_000)
def is_plain(program: Program) -> bool:
    """Whether a model answers every message. Its opening turn would only say the intro, and cost as much as any."""
    short = shorten(program.spec)
    return bool(short and not short.flow)
