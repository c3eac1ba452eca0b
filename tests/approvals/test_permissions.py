import pytest

from builder.models import ApiKey
from runtime.models import Spending
from tests.support.acting import decide, listed, paused
from tests.support.shop import call


@pytest.fixture
def cast(server, client, client_at, workspace, elsewhere, owner, member, outsider, deploy):
    """A client for each name, once `support` is deployed."""

    def signed_in(user):
        client.cookies.clear()
        client.force_login(user)
        api, token = client_at(), "t" * 32
        api.cookies.update({name: each.value for name, each in client.cookies.items()} | {"agentplatform_csrf": token})
        api.headers["X-CSRFToken"] = token
        return api

    def cast(agent):
        people = {"member": signed_in(member), "colleague": signed_in(owner), "outsider": signed_in(outsider)}
        keys = {
            "key": ApiKey(workspace=workspace),
            "chat key": ApiKey(workspace=workspace, agent=agent),
            "other agent's key": ApiKey(workspace=workspace, agent=deploy("Other")),
            "foreign key": ApiKey(workspace=elsewhere),
        }
        visitors = {"visitor": client_at(), "other visitor": client_at()}
        for visitor in visitors.values():
            visitor.start("support")
        return people | visitors | {name: client_at(key.issue()) for name, key in keys.items()}

    return cast


STAFF = {"member", "colleague", "key"}
DECIDERS = {
    "user": {"visitor": {"visitor"}, "member": {"member"}, "chat key": {"chat key", "key"}},
    "staff": {"visitor": STAFF, "member": STAFF, "chat key": STAFF},
}


@pytest.mark.parametrize("kind", DECIDERS)
def test_who_may_decide(cast, refunds, shop, kind):
    clients = cast(refunds(access="public", approval=kind))
    for talker, deciders in DECIDERS[kind].items():
        shop.requests.clear()
        chat = clients[talker].start("support")
        approval = paused(chat, call())
        for name in clients.keys() - deciders:
            refusal = 403 if name in {talker, *STAFF} else 404
            assert [decide(clients[name], approval, each).status_code for each in ("approve", "reject")] == [
                refusal
            ] * 2
        assert shop.orders == []
        for name in deciders:
            assert decide(clients[name], approval).json()["status"] == "completed", (talker, name)
            approval = paused(chat, call())
        assert len(shop.orders) == len(deciders)


def test_only_staff_list_calls_and_resolve_outcomes(cast, refunds, shop):
    clients = cast(refunds(access="public", approval="user"))
    shop.plan("A-1", 500)
    decide(clients["visitor"], paused(clients["visitor"].start("support"), call()))
    [approval], [effect] = listed(clients["key"], "approvals"), listed(clients["member"], "side-effects")
    refusals = {"visitor": 401, "chat key": 403, "outsider": 404, "foreign key": 404}
    for name, refusal in refusals.items():
        api = clients[name]
        assert api.get(f"/approvals/{approval['id']}/").status_code == refusal
        assert api.get(f"/side-effects/{effect['id']}/").status_code == refusal
        assert api.post(f"/side-effects/{effect['id']}/resolve/", json={"happened": True}).status_code == refusal
        for collection in ("approvals", "side-effects"):
            assert not api.get(f"/{collection}/").json().get("results")
    assert listed(clients["key"], "side-effects", status="unknown") == [effect]


def test_a_visitor_sees_what_they_approve_but_not_what_the_server_adds_or_gets(cast, refunds):
    visitor = cast(refunds(access="public", approval="user", bind={"customer": "user.id"}))["visitor"]
    *_, approval, done = visitor.start("support").stream(f"{call()} [[say Done.]]")
    assert (approval["arguments"], approval["bound"], done["turn"]["approvals"]) == ({"order": "A-1"}, {}, [approval])
    assert "receipt" not in decide(visitor, approval).text


def test_a_member_needs_the_csrf_token_to_decide(cast, refunds, shop):
    clients = cast(refunds(access="public"))
    approval = paused(clients["visitor"].start("support"), call())
    del clients["member"].headers["X-CSRFToken"]
    assert (decide(clients["member"], approval).json()["error"]["code"], shop.orders) == ("csrf_failed", [])


def test_a_visitors_tokens_count_from_the_pause_on_and_only_once(cast, refunds):
    agent = refunds(access="public")
    clients = cast(agent)
    turn = clients["visitor"].start("support").say(call())
    assert Spending.objects.get(agent=agent.pk, channel="visitor", user="").tokens == turn["usage"]["total"] > 0
    turn = decide(clients["key"], turn["approvals"][0]).json()
    assert Spending.objects.get(agent=agent.pk, channel="visitor", user="").tokens == turn["usage"]["total"]
