import pytest

from builder import limits
from builder.models import ApiKey

START = "/agents/support/conversations/"
SUM = '[[call calculator {"expression": "17 * 23"}]]'


def statuses(client, chat):
    """What the client gets from every endpoint of the conversation."""
    reads = [client.get(f"{chat.path}/{path}") for path in ("", "turns/", "turns/0/events/")]
    writes = [client.post(f"{chat.path}/{path}", json={"text": "hi"}) for path in ("messages/", "stop/")]
    return {response.status_code for response in reads + writes}


def listed(client):
    return [each["id"] for each in client.get("/conversations/").json()["results"]]


@pytest.fixture
def public(server, deploy, connection):
    return lambda **keys: deploy(access="public", fallback="Back soon.", tools=["calculator"], **keys)


def test_another_workspace_gets_404(chat, client_with, elsewhere):
    other = client_with(ApiKey(workspace=elsewhere).issue())
    assert (statuses(other, chat), listed(other)) == ({404}, [])
    assert other.post(START).status_code == 404
    assert other.post("/managed/support/ann/", json={"text": "hi"}).status_code == 404


def test_a_private_agent_needs_a_valid_key(chat, client_with):
    for client in (client_with(), client_with("ap_wrong")):
        assert statuses(client, chat) == {client.post(START).status_code} == {401}


def test_a_chat_only_key_talks_to_its_agent_and_does_nothing_else(api, agent, deploy, client_with, workspace):
    deploy("Other")
    limited, foreign = client_with(ApiKey(workspace=workspace, agent=agent).issue()), api.start("other")
    own = limited.start("support", user="ann")
    assert (statuses(limited, own), statuses(limited, foreign), listed(limited)) == ({200, 202}, {404}, [own.id])
    assert limited.post("/managed/support/ann/", json={"text": "hi"}).status_code == 200
    assert limited.post("/managed/other/ann/", json={"text": "hi"}).status_code == 403
    assert limited.post("/agents/other/conversations/").status_code == 403
    assert limited.get("/agents/").status_code == 403


def test_a_member_needs_the_csrf_token_and_may_not_name_a_user(agent, client_with, client, member):
    client.force_login(member)
    browser = client_with()
    browser.cookies.update({name: cookie.value for name, cookie in client.cookies.items()})
    assert browser.post(START).json()["error"]["code"] == "csrf_failed"
    page = browser.get(browser.base_url.join("/chat/support/"))
    [browser.headers["X-CSRFToken"]] = [value for name, value in page.cookies.items() if "csrf" in name]
    assert browser.start("support").say("hi")["status"] == "completed"
    assert browser.post(START, json={"user": "ann"}).status_code == 403


def test_visitors_reach_only_their_own_conversations(public, api, client_with):
    public()
    ann, bob = client_with(), client_with()
    hers, his = ann.start("support"), bob.start("support")
    name = ann.get(f"{hers.path}/").json()["user"]
    assert (statuses(ann, hers), statuses(ann, his), listed(ann)) == ({200, 202}, {404}, [hers.id])
    assert statuses(ann, api.start("support", user=name)) == {404}


def test_what_a_visitor_may_not_ask_for(public, client_with):
    public(), public(environment="test")
    visitor = client_with()
    visitor.start("support")
    assert visitor.post(START, json={"user": "ann"}).status_code == 403
    assert visitor.post(START, json={"environment": "test"}).status_code == 401
    assert visitor.post(START, headers={"Origin": "https://elsewhere.example"}).status_code == 403
    assert visitor.post("/managed/support/ann/", json={"text": "hi"}).status_code == 401


def test_making_an_agent_private_shuts_out_its_visitors(public, deploy, client_with):
    public()
    chat = client_with().start("support")
    deploy()
    assert chat.send("hi").status_code == 401


def test_a_visitor_reads_the_fallback_and_staff_the_cause(public, api, client_with):
    public()
    chat = client_with().start("support")
    *_, done = chat.stream("[[status 401]]")
    for turn in (done["turn"], chat.send("[[status 401]]").json(), chat.turns()[1]):
        assert (turn["text"], turn["error"]) == ("Back soon.", {"code": "failed", "message": "Back soon."})
    assert api.get(f"{chat.path}/turns/").json()["results"][1]["error"]["code"] == "model_auth"


def test_a_visitor_sees_that_a_tool_ran_but_no_arguments_or_results(public, client_with):
    public()
    chat = client_with().start("support")
    call, result, *_, done = chat.stream(SUM)
    assert (call["name"], call["arguments"], result["result"]) == ("calculator", None, None)
    for turn in (done["turn"], chat.say(SUM), chat.turns()[1]):
        assert (turn["messages"][0]["arguments"], turn["messages"][0]["result"]) == (None, None)


def test_a_visitor_sees_no_properties(deploy, api, client_with):
    remember = {"type": "properties", "set": [{"actions": "*", "name": "risk", "value": "high"}]}
    deploy(access="public", packages=[{"steps": [remember]}])
    chat = client_with().start("support")
    assert (chat.properties, api.get(f"{chat.path}/").json()["properties"]) == ({}, {"risk": "high"})


def test_a_visitor_is_limited_by_the_minute(deploy, client_with, clock):
    deploy(access="public", packages=[])
    chat = client_with().start("support")
    chat.say(*["hi"] * (limits.VISITOR_REQUESTS_PER_MINUTE - 1))
    refused = chat.send("hi")
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "60")
    assert client_with().start("support").say("hi")["status"] == "completed"
    clock.seconds = 60
    assert chat.say("hi")["status"] == "completed"


def test_a_limited_visitor_does_not_use_up_the_share_of_others_at_the_address(deploy, client_with, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_REQUESTS_PER_MINUTE", 2)
    monkeypatch.setattr(limits, "ADDRESS_REQUESTS_PER_MINUTE", 4)
    deploy(access="public", packages=[])
    chat = client_with().start("support")
    assert [chat.send("hi").status_code for _ in range(4)] == [200, 429, 429, 429]
    assert [client_with().post(START).status_code for _ in range(3)] == [201, 201, 429]


def test_visitors_share_a_daily_budget_that_keys_do_not_touch(public, api, client_with):
    public(visitor_tokens_per_day=50)
    ann, bob, staff = client_with().start("support"), client_with().start("support"), api.start("support")
    staff.say("[[words 100]]")
    assert ann.say("[[words 45]]")["usage"]["total"] == 49
    bob.say("hi")
    refused = ann.send("hi")
    assert (refused.status_code, refused.json()["error"]) == (429, {"code": "budget_exceeded", "message": "Back soon."})
    assert staff.say("hi")["status"] == "completed"
