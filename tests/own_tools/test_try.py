import pytest

from agentplatform.tools import tool
from builder.models import ApiKey, PrivateOrigin
from runtime.tools import context
from tests.own_tools.shop import HIDDEN, TOKEN, takes
from tests.support.clients import Api


def run(api, name, **body):
    return api.post(f"/agents/support/tools/{name}/try/", json=body)


def outcome(api, name, **body):
    answer = run(api, name, **body).json()
    return answer["status"], answer["result"]


@pytest.fixture
def orders(deploy, shop, secret):
    headers = {"X-Key": {"secret": "shop"}, "X-Plan": {"bind": "properties.account.plan"}}
    find = {"name": "find", "parameters": takes("order"), "bind": {"customer": "user.id"}}
    find["http"] = {"url": shop.url + "/orders/{order}", "headers": headers}
    refund = {"name": "refund", "http": {"method": "POST", "url": shop.url}, "approval": "staff"}
    return deploy(
        tools=[find, refund, "calculator"], team=[{"name": "stock", "tools": [{"name": "count", "mock": "3"}]}]
    )


BOUND = {"user.id": "ann", "properties.account.plan": "gold"}


def test_a_tool_gets_its_arguments_bound_values_and_secrets_as_in_a_turn(api, orders, shop):
    shop.answer = lambda request: {"key": TOKEN}
    assert outcome(api, "find", arguments={"order": "a b"}, bound=BOUND) == ("done", f'{{"key": "{HIDDEN}"}}')
    (sent,) = shop.requests
    assert (sent.path, sent.query, sent.headers["X-Plan"]) == ("/orders/a%20b", [("customer", "ann")], "gold")


def test_wrong_or_missing_values_are_named_and_nothing_is_sent(api, orders, shop):
    assert "'order' is a required property" in outcome(api, "find", bound=BOUND)[1]
    assert outcome(api, "find", arguments={"order": "1"}) == ("failed", "Error: This tool needs a value for user.id.")
    assert 'Did you mean "user.id"?' in run(api, "find", bound={"userid": "ann"}).json()["error"]["message"]
    assert not shop.requests


def test_a_side_effect_runs_only_when_confirmed(api, orders, shop):
    assert "really runs" in run(api, "refund").json()["error"]["message"]
    assert not shop.requests
    shop.answer = lambda request: (502, {}, b"")
    assert outcome(api, "refund", confirm=True)[0] == "unknown"
    assert len(shop.requests) == 1


def test_a_private_address_needs_the_same_leave_as_in_a_turn(api, orders, shop):
    PrivateOrigin.objects.all().delete()
    status, result = outcome(api, "refund", confirm=True)
    assert (status, "private address" in result, shop.requests) == ("failed", True, [])


def test_the_tool_is_found_in_the_draft_of_the_member_that_is_named(api, orders):
    assert outcome(api, "calculator", arguments={"expression": "17*23"})[1].endswith("391")
    assert outcome(api, "count", member="stock")[1].endswith("\n3")
    assert {run(api, "count").status_code, run(api, "count", member="nobody").status_code} == {404}
    api.patch("/agents/support/", json={"tools": []})
    assert run(api, "calculator").status_code == 404


def test_a_mock_without_a_result_asks_the_agents_model(api, deploy, connection, model):
    deploy(tools=[{"name": "guess", "mock": {"instructions": "Be rich."}}])
    assert outcome(api, "guess")[0] == "done"
    assert model.requests()[0]["messages"][0]["content"].endswith("Be rich.")


def test_a_python_tool_is_told_who_the_user_is(api, deploy, own_registry):
    @tool(read_only=True)
    def whoami() -> str:
        """Names the user."""
        return context.current().user

    deploy(tools=["whoami"])
    assert outcome(api, "whoami", bound={"user.id": "ann"}) == ("done", "ann")


def test_a_tool_of_an_mcp_server_runs_and_a_missing_one_is_named(api, deploy, crm):
    deploy(tools=[{"mcp": {"url": crm.url, "tools": ["crm.search", "find_custmer"]}, "read_only": True}])
    assert outcome(api, "crm_search") == ("done", "crm.search")
    missing = run(api, "find_custmer")
    assert missing.status_code == 502 and 'Did you mean "find_customer"?' in missing.json()["error"]["message"]


def test_only_the_workspaces_builders_may_try(server, orders, workspace, elsewhere, shop):
    keys = {401: None, 403: ApiKey(workspace=workspace, agent=orders).issue(), 404: ApiKey(workspace=elsewhere).issue()}
    for status, key in keys.items():
        with Api(server, key) as api:
            assert run(api, "refund", confirm=True).status_code == status
    assert not shop.requests
