from concurrent.futures import ThreadPoolExecutor

import pytest

from builder.models import ApiKey
from runtime.models import Conversation, Intent
from tests.admin.pages import submit


@pytest.fixture
def intent(api, agent):
    assert api.post("/intents/", json={"name": "help", "agent": "support"}).status_code == 201


def tell(api, intent="help", user="ann"):
    return api.post(f"/managed/{intent}/{user}/", json={"text": "hi"})


def test_each_intent_has_one_conversation_for_a_user_even_in_a_race(api, intent):
    with ThreadPoolExecutor(6) as pool:
        turns = list(pool.map(lambda name: tell(api, name).json(), ["help", "support"] * 3))
    assert len({turn["conversation"] for turn in turns}) == 2
    read = api.get("/managed/help/ann/").json()
    assert (read["id"], read["agent"], read["intent"]) == (turns[0]["conversation"], "support", "help")
    assert api.get("/managed/help/bob/").status_code == 404


def test_moving_an_intent_ends_the_conversation_at_the_users_next_message(api, intent, deploy):
    first = tell(api).json()
    deploy("Other", environment="test")
    assert api.patch("/intents/help/", json={"agent": "other", "environment": "test"}).status_code == 200
    assert tell(api).json()["agent"] == "Other"
    assert api.get("/managed/help/ann/").json()["environment"] == "test"
    assert api.get(f"/conversations/{first['conversation']}/").json()["status"] == "ended"


def test_an_intent_wins_over_a_slug_for_as_long_as_it_exists(api, agent, deploy):
    deploy("Other")
    api.post("/intents/", json={"name": "support", "agent": "other"})
    assert tell(api, "support").json()["agent"] == "Other"
    api.delete("/intents/support/")
    assert tell(api, "support").json()["agent"] == "Support"


def test_a_key_reaches_only_its_own_agent_and_workspace(api, intent, deploy, client_with, workspace, elsewhere):
    tell(api)
    limited = client_with(ApiKey(workspace=workspace, agent=deploy("Other")).issue())
    foreign = client_with(ApiKey(workspace=elsewhere).issue())
    assert [tell(each).status_code for each in (limited, foreign, client_with())] == [403, 404, 401]
    for each in (limited, foreign):
        assert each.get("/managed/help/ann/").status_code == each.post("/managed/help/ann/end/").status_code == 404
    assert [each.get("/intents/help/").status_code for each in (limited, foreign)] == [403, 404]
    assert Conversation.objects.get().status == "open"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "help"}, "already an intent"),
        ({"name": "a/b"}, "slug"),
        ({"name": "trying", "environment": "test"}, "not deployed to test"),
    ],
)
def test_the_api_and_the_admin_refuse_the_same(api, intent, agent, client, member, fields, cause):
    assert cause in api.post("/intents/", json={"agent": "support", **fields}).json()["error"]["message"]
    client.force_login(member)
    assert cause in submit(client, "/admin/runtime/intent/add/", agent=agent.pk, **fields).text
    assert Intent.objects.count() == 1


def test_an_intent_from_the_admin_leads_to_its_agent(api, agent, client, member):
    client.force_login(member)
    submit(client, "/admin/runtime/intent/add/", name="help", agent=agent.pk)
    assert tell(api).json()["agent"] == "Support"
