"""Thumbs up and down."""

from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from msgspec.structs import replace
from rest_framework import serializers

from builder.caller import Caller
from builder.errors import Conflict, NotFound
from builder.models import TRIAL, Canary, Environment
from runtime.console.queries import Query
from runtime.engine.records import Thumb, TurnRecord
from runtime.models import Feedback, Turn
from runtime.turns import permissions, store, usage
from runtime.turns.tickets import ConversationRow


@transaction.atomic
def give(caller: Caller, conversation_id: str, number: int, rating: str | None, comment: str = "") -> None:
    """Replace the caller's feedback on a turn. No rating takes it back."""
    row = permissions.check_takes_part(caller, store.lock(conversation_id))
    turn = Turn.objects.filter(conversation_id=row.id, number=number).only("version_id", "finished_at").first()
    if not turn:
        raise NotFound("There is no such turn.")
    if not turn.finished_at:
        raise Conflict("This turn has not finished, so it cannot be rated yet.")
    place = {"workspace_id": row.workspace_id, "conversation_id": row.id, "turn_number": number}
    before = Feedback.objects.filter(**place).first()
    if before and (before.rating, before.comment) == (rating, comment):
        return
    if before:
        before.delete()  # What has changed is news again, even if staff had dealt with it.
    if rating:
        Feedback.objects.create(**place, rating=rating, comment=comment)
    was = before.rating if before else None
    if rating != was:
        thumbs: dict[str, float] = {
            f"thumbs_{each}": (rating == each) - (was == each) for each in Feedback.Rating.values
        }
        # In the tally that counted the turn, so that a thumb taken back next week leaves no hour below zero.
        usage.tally(row._replace(canary_id=canary_at(row, turn.finished_at)), turn.version_id, turn.finished_at, thumbs)


def canary_at(row: ConversationRow, moment: datetime) -> int | None:
    canaries = Canary.objects.filter(agent_id=row.agent_id, created_at__lte=moment).exclude(ended_at__lt=moment)
    return canaries.values_list("pk", flat=True).first() if row.environment == Environment.PRODUCTION else None


def on(conversation_id: str, numbers: list[int]) -> dict[int, Feedback]:
    given = Feedback.objects.filter(conversation_id=conversation_id, turn_number__in=numbers)
    return {each.turn_number: each for each in given}


def fill_in(conversation_id: str, records: list[TurnRecord]) -> list[TurnRecord]:
    given = on(conversation_id, [record.number for record in records])
    thumbs = {number: Thumb(each.rating, each.comment) for number, each in given.items()}
    return [replace(record, feedback=thumbs.get(record.number)) for record in records]


def listed(workspace_id: int) -> QuerySet[Feedback]:
    """Without that of the playground and the wizard."""
    given = Feedback.objects.within(workspace_id).filter(conversation__agent__shipped=False)
    return given.exclude(conversation__environment=TRIAL)


def to_handle(workspace_id: int) -> QuerySet[Feedback]:
    return listed(workspace_id).filter(rating=Feedback.Rating.DOWN, handled_at=None)


def mark(caller: Caller, given: QuerySet[Feedback], *, handled: bool = True) -> None:
    caller.require("operator")
    given.update(handled_by=caller.name if handled else "", handled_at=timezone.now() if handled else None)


def with_turns(given: Sequence[Any]) -> Sequence[Any]:
    """Give each feedback the `record` of its turn."""
    places = [Q(conversation=each.conversation_id, number=each.turn_number) for each in given]
    turns = Turn.objects.filter(reduce(or_, places)).only("conversation", "number", "data") if places else []
    records = {(turn.conversation_id, turn.number): turn.record for turn in turns}
    for each in given:
        each.record = records.get((each.conversation_id, each.turn_number))
    return given


class Filters(Query):
    agent = serializers.SlugField(required=False)
    rating = serializers.ChoiceField(Feedback.Rating.values, required=False)
    handled = serializers.BooleanField(required=False, help_text="Whether staff have dealt with it.")

    def narrow(self, given: QuerySet[Feedback]) -> QuerySet[Feedback]:
        wanted = self.wanted
        if "agent" in wanted:
            given = given.filter(conversation__agent__slug=wanted["agent"])
        if "handled" in wanted:
            given = given.filter(handled_at__isnull=not wanted["handled"])
        return given.filter(rating=wanted["rating"]) if "rating" in wanted else given
