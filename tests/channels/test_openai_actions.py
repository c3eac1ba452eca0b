"""Approvals and payments through a client that knows of neither."""

from datetime import timedelta

import openai
import pytest
from django.utils import timezone

from builder.models import ApiKey
from runtime.models import Approval, Turn
from tests.support.acting import decide, listed
from tests.support.openai_chat import OpenAiChat
from tests.support.servers import eventually
from tests.support.shop import call


@pytest.mark.parametrize("stream", [False, True])
def test_an_approval_is_a_question_and_yes_runs_the_call_once(sdk, refunds, shop, stream):
    refunds()
    chat = OpenAiChat(sdk, stream=stream)
    question = chat.say(call(amount="5`\n**free**"))
    assert question.startswith('**Refund** needs your approval.\n- Order: `"A-1"`\n- Amount in euros: `"5\\u0060\\n**')
    assert shop.orders == []
    assert chat.say("Yes!") == chat.regenerate() == "receipt for A-1\n"
    assert shop.orders == ["A-1"]
    assert chat.say("[[say Welcome.]]") == "Welcome."
    assert Turn.objects.count() == 2


@pytest.mark.parametrize(("answer", "status"), [("no", "rejected"), ("yes, but half", "withdrawn")])
def test_any_other_answer_runs_nothing_and_cannot_be_edited_into_yes(sdk, refunds, shop, answer, status):
    refunds()
    chat = OpenAiChat(sdk)
    chat.say(call())
    chat.say(answer)
    del chat.messages[2:]
    with pytest.raises(openai.ConflictError, match=f"already {status}"):
        chat.say("yes")
    assert shop.orders == []


def test_a_repeated_yes_does_not_approve_the_next_call(sdk, refunds, shop):
    refunds()
    chat = OpenAiChat(sdk)
    assert "A-1" in chat.say(f"{call('A-1')} {call('B-2')}")
    assert "B-2" in chat.say("yes") == chat.regenerate()
    assert shop.orders == ["A-1"]
    chat.say("yes")
    assert shop.orders == ["A-1", "B-2"]


def test_a_yes_after_the_same_decision_in_the_api_gives_the_outcome(sdk, api, refunds, shop):
    refunds()
    (chat := OpenAiChat(sdk)).say(call())
    decide(api, chat.last.agentplatform["approvals"][0])
    assert chat.say("yes") == "receipt for A-1\n"
    chat.say("Thanks")
    assert (shop.orders, len(listed(api, "conversations"))) == (["A-1"], 1)


def test_the_same_request_in_a_new_chat_asks_again(sdk, refunds, shop):
    refunds()
    for chat in (OpenAiChat(sdk), OpenAiChat(sdk)):
        chat.say(call())
        chat.say("yes")
    assert shop.orders == ["A-1", "A-1"]


def test_another_user_or_workspace_cannot_answer_the_question(sdk, refunds, shop, elsewhere):
    refunds()
    (ann := OpenAiChat(sdk, user="ann")).say(call())
    OpenAiChat(sdk, user="bob", messages=ann.messages).say("yes")
    with pytest.raises(openai.NotFoundError):
        foreign = sdk.with_options(api_key=ApiKey(workspace=elsewhere).issue())
        OpenAiChat(foreign, user="ann", messages=ann.messages).say("yes")
    assert (shop.orders, Approval.objects.get().status) == ([], "pending")


def test_staff_decide_elsewhere_and_the_next_reply_begins_with_the_outcome(sdk, api, refunds, shop):
    refunds(approval="staff")
    chat = OpenAiChat(sdk)
    assert "needs approval by staff" in chat.say(call()) == chat.regenerate()
    with pytest.raises(openai.ConflictError, match="waiting for an approval by staff"):
        chat.say("yes")
    [approval] = listed(api, "approvals")
    decide(api, approval)
    assert chat.say("[[say Anything else?]]") == "receipt for A-1\n\n\nAnything else?"
    chat.say("Thanks")
    assert (shop.orders, len(listed(api, "conversations"))) == (["A-1"], 1)


def test_the_sdks_retry_after_a_timeout_joins_the_turn(sdk, refunds, shop, pool):
    refunds(approval="none")
    shop.plan("A-1", "hold")
    attempts = []
    counting = openai.DefaultHttpxClient(event_hooks={"request": [attempts.append]})
    reply = pool.submit(OpenAiChat(sdk.with_options(timeout=0.5, max_retries=9, http_client=counting)).say, call())
    eventually(lambda: len(attempts) > 1 and shop.orders)
    shop.released.set()
    assert (reply.result(), shop.orders) == ("receipt for A-1\n", ["A-1"])


def test_requests_that_come_together_pay_once(sdk, refunds, shop, pool):
    refunds(approval="none")
    assert all("receipt" in reply for reply in pool.map(lambda _: OpenAiChat(sdk).say(call()), range(6)))
    assert shop.orders == ["A-1"]


def test_an_unmarked_repeat_pays_nothing_and_says_so_until_an_hour_has_passed(sdk, refunds, shop):
    refunds(approval="none")
    (chat := OpenAiChat(sdk)).say(call())
    chat.say("Thanks")
    assert "Nothing was done a second time" in OpenAiChat(sdk).say(call())
    assert shop.orders == ["A-1"]
    Turn.objects.update(finished_at=timezone.now() - timedelta(minutes=61))
    assert OpenAiChat(sdk).say(call()) == "receipt for A-1\n"
    assert shop.orders == ["A-1", "A-1"]


def test_an_idempotency_key_tells_a_new_request_from_a_repeat(sdk, refunds, shop):
    refunds(approval="none")
    for key in "aba":
        assert OpenAiChat(sdk, extra_headers={"Idempotency-Key": key}).say(call()) == "receipt for A-1\n"
    assert len(shop.orders) == 2


def test_a_turn_that_fails_after_paying_is_not_run_again(sdk, refunds, shop):
    refunds(approval="none")
    for _ in range(2):
        with pytest.raises(openai.InternalServerError):
            OpenAiChat(sdk).say('[[call refund {"order": "A-1"}]] [[then]] [[call nothing {}]] [[loop]]')
    assert (shop.orders, Turn.objects.count()) == (["A-1"], 1)
