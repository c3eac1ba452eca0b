"""Turning a conversation into a test of its agent."""

from typing import Any

from django.db import transaction

from builder import audit, limits
from builder.caller import Caller
from builder.errors import Conflict
from builder.models import Agent
from builder.spec.agent import Profile
from builder.spec.tests import Expectation, Test
from runtime.engine.records import TurnRecord
from runtime.models import Turn
from runtime.privacy import quotes

QUOTED_CHARACTERS = 200


@transaction.atomic
def add(caller: Caller, turn: Turn, expect: dict[str, Any]) -> Test:
    """Add the user's messages up to this turn to the draft's tests. With no `expect`, the answer must not recur."""
    caller.require("builder")
    if not turn.record.input:
        raise Conflict("This turn answers no message, so it cannot become a test.")
    if not Expectation.parse(expect).dump():
        expect = {"not_contains": turn.record.text[:QUOTED_CHARACTERS]} if turn.record.text else {}
    earlier = Turn.objects.filter(conversation_id=turn.conversation_id, number__range=(1, turn.number - 1))
    records = [each.record for each in earlier.only("data").order_by("-number")[: limits.TEST_MESSAGES - 1]][::-1]
    standing = [each for each, after in zip(records, [*records, turn.record][1:], strict=True) if is_asked(each, after)]
    first, *then = [*({"say": each.input} for each in standing), {"say": turn.record.input, "expect": expect}]
    name = " ".join(turn.record.input.split())[:80] if then else ""
    user = {"user": quotes.TESTER + speaker} if (speaker := quotes.speaker_in(turn.conversation)) else {}
    test = Test.parse({**first, "then": then, "name": name, **user})

    agent = Agent.objects.select_for_update().get(pk=turn.conversation.agent_id)
    if test not in (profile := agent.profile).tests:
        agent.take(Profile.parse(profile.dump() | {"tests": [each.dump() for each in (*profile.tests, test)]}))
        agent.save()
        audit.record(caller, "added a test to", agent)
    return test


def is_asked(record: TurnRecord, following: TurnRecord) -> bool:
    """Whether it holds a message to the agent that was not sent again. Those to and from staff are none."""
    return bool(record.input) and not following.retry and (not record.takeover or bool(record.messages))
