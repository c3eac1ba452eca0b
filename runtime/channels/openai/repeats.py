"""Clients send a request again by themselves, often with nothing to mark the repeat. It must not act twice."""

from datetime import timedelta
from functools import lru_cache

from django.utils import timezone

from builder import limits
from builder.spec.flow import FlowStep
from builder.spec.http_step import HttpStep
from builder.spec.interview import CreateAgentStep
from runtime.channels.openai.completions import Earlier
from runtime.models import Approval, Turn
from runtime.turns import effects
from runtime.turns.programs import program_of


def is_under_way(earlier: Earlier) -> bool:
    """And may yet act."""
    return earlier.status in ("running", "waiting_for_approval") and can_act(earlier.version_id)


def has_just_acted(earlier: Earlier) -> bool:
    """A call that the user approved does not count: a new turn would ask them again."""
    if not can_act(earlier.version_id):
        return False
    place = {"conversation_id": earlier.conversation_id, "turn_number": earlier.number}
    asked = Approval.objects.filter(**place, kind=Approval.Kind.USER, status=Approval.Status.APPROVED).values("key")
    made = effects.of_turn(earlier.conversation_id, earlier.number).exclude(status=effects.Status.FAILED)
    return made.exclude(key__in=asked, status=effects.Status.DONE).exists() and is_recent(earlier)


def is_recent(earlier: Earlier) -> bool:
    turn = Turn.objects.filter(conversation_id=earlier.conversation_id, number=earlier.number)
    return not turn.filter(finished_at__lt=timezone.now() - timedelta(seconds=limits.REPEAT_SECONDS)).exists()


@lru_cache(maxsize=10_000)
def can_act(version_id: int) -> bool:
    spec = program_of(version_id).spec
    has_steps = any(any(spec.steps(kind)) for kind in (HttpStep, FlowStep, CreateAgentStep))
    return has_steps or not all(tool.reads for tool in spec.tools())
