import pytest

from builder.models import ApiKey
from runtime.models import Notice
from tests.engine.steps import rule, rules, says
from tests.support.acting import decide, ended, paused
from tests.support.servers import eventually
from tests.support.shop import call


@pytest.fixture
def reported(tell, webhook):
    """The conversations whose end the webhook is told of."""
    tell(webhook.url, "conversation.ended")
    return lambda: [notice.data["conversation"] for notice in Notice.objects.all()]


def test_an_ended_conversation_takes_no_message_and_is_reported_once(api, chat, reported):
    for _ in range(2):
        assert api.post(f"{chat.path}/end/").json()["status"] == "ended"
    assert chat.send("hi").status_code == 410
    assert reported() == [chat.id]


def test_after_a_managed_conversation_is_ended_the_next_message_begins_another(api, agent, reported):
    first = api.post("/managed/support/ann/", json={"text": "hi"}).json()["conversation"]
    assert api.post("/managed/support/ann/end/").json()["id"] == first
    assert api.get("/managed/support/ann/").json()["status"] == "ended"
    assert api.post("/managed/support/ann/", json={"text": "hi"}).json()["conversation"] != first
    assert reported() == [first]


def test_an_end_by_the_agent_is_reported(api, deploy, reported):
    deploy(packages=[{"steps": [rules(rule("CONVERSATION_END", says("*")))]}])
    (chat := api.start("support")).say("bye")
    assert reported() == [chat.id]


def test_a_turn_that_outlasts_the_end_does_not_reopen_it(api, refunds, shop, pool, reported):
    refunds(approval="none")
    shop.plan("A-1", "hold")
    turn = pool.submit((chat := api.start("support")).say, call())
    eventually(lambda: shop.orders)
    api.post(f"{chat.path}/end/")
    shop.released.set()
    assert turn.result()["status"] == "cancelled"
    assert (api.get(f"{chat.path}/").json()["status"], reported()) == ("ended", [chat.id])


def test_what_waited_for_approval_never_runs(api, refunds, shop):
    refunds(approval="staff")
    approval = paused(chat := api.start("support"), call())
    api.post(f"{chat.path}/end/")
    assert decide(api, approval).status_code == 409
    assert ended(chat)["status"] != "completed"
    assert shop.orders == []


def test_only_its_user_and_staff_can_end_it(api, deploy, connection, client_with, workspace, elsewhere):
    agent = deploy(access="public")
    mine, theirs = client_with().start("support"), client_with().start("support")
    for stranger in (
        mine.api,
        *map(client_with, [ApiKey(workspace=elsewhere).issue(), ApiKey(workspace=workspace, agent=agent).issue()]),
    ):
        assert stranger.post(f"{theirs.path}/end/").status_code == 404
    assert mine.api.post(f"{mine.path}/end/").status_code == api.post(f"{theirs.path}/end/").status_code == 200


def test_staff_end_it_from_its_page(client, member, chat, reported):
    client.force_login(member)
    page = f"/admin/runtime/conversation/{chat.id}"
    assert f"{page}/end/" in client.get(f"{page}/change/").text
    assert "End conversation" not in client.post(f"{page}/end/", follow=True).text
    assert (chat.send("hi").status_code, reported()) == (410, [chat.id])


def test_a_slash_in_a_users_name_ends_nobodys_conversation(api, deploy, connection):
    deploy()
    api.post("/managed/support/k/", json={"text": "hello"})
    assert api.post("/managed/support/k%2Fend/", json={"text": "hello"}).status_code == 400
    assert api.get("/managed/support/k/").json()["status"] == "open"
