import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.admin.forms.rows import ArgumentsField
from builder.models import PrivateOrigin, Secret, Step
from builder.roles import key_of
from tests.admin.pages import Fields, errors_of, submit

SHOP = "http://127.0.0.1:9"
RICH = {
    "type": "object",
    "$defs": {"Line": {"type": "object", "properties": {"sku": {"type": "string"}}}},
    "properties": {
        "order": {"type": "string", "pattern": "^A", "title": "Order number"},
        "amount": {"type": ["number", "null"], "minimum": 1.0, "maximum": 9223372036854775807},
        "reason": {"type": "string", "enum": ["late", "broken, badly"]},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
        "anything": True,
    },
    "required": ["amount", "order"],
    "additionalProperties": False,
}
REFUND = {
    "name": "refund",
    "description": "Refund\r\nan order. ",
    "parameters": RICH,
    "bind": {"customer": "user.id"},
    "http": {"method": "POST", "url": f"{SHOP}/refunds", "headers": {"X-Key": {"text": "k ", "secret": "gone"}}},
    "idempotent": False,
    "approval": "staff",
    "approval_if": ["amount>50", "reason == 'broken, badly'"],
    "approval_expires_s": 60,
}
TOOLS = [
    REFUND,
    {"name": "calculator", "timeout_ms": 500},
    {"name": "notify", "webhook": {"url": f"{SHOP}/hook", "secret": "gone"}},
    "datetime",
    {"name": "crm", "mcp": {"url": f"{SHOP}/mcp", "tools": ["find", "a,b"]}, "read_only": True},
    {"name": "stock", "mock": {"result": {"inStock": [1.0, None]}}},
]


def stored():
    return Step.objects.get(type="llm").config


def page_of(**query):
    return f"/admin/tasks/{Step.objects.get(type='llm').pk}/tool/?" + "&".join(map("=".join, query.items()))


def rows_of(client, url, field):
    return json.loads(Fields(client.get(url).text).values[field][0])


@pytest.fixture
def agent(deploy):
    return deploy(tools=TOOLS, steps=["datetime", "refund"], prompt="Use [@tool:refund].")


def test_saving_a_tool_untouched_changes_nothing(builder, agent):
    before = json.dumps(stored())
    for tool in stored()["tools"]:
        page = submit(builder, page_of(tool=tool if isinstance(tool, str) else key_of(tool)))
        assert page.redirect_chain and json.dumps(stored()) == before, tool


def test_ticking_a_tool_keeps_the_others_with_their_settings_and_order(builder, agent):
    before = stored()["tools"]
    submit(builder, f"/admin/builder/agent/{agent.pk}/change/", tools=["weather", "datetime", "calculator"])
    assert stored()["tools"] == [*before, "weather"]


def test_an_http_tool_is_made_from_fields_and_rows(builder, agent):
    submit(
        builder,
        page_of(kind="http"),
        name="credit",
        description="Give credit.",
        parameters=json.dumps(
            [
                {"name": "amount", "type": "number", "description": "In euros"},
                {"name": "why", "choices": ["late", "broken"], "required": False},
            ]
        ),
        http_method="POST",
        http_url=f"{SHOP}/credit",
        approval="user",
        approval_if=json.dumps([{"argument": "amount", "sign": ">=", "value": "20"}]),
        idempotent="True",
        timeout_ms="5000",
    )
    properties = {
        "amount": {"type": "number", "description": "In euros"},
        "why": {"type": "string", "enum": ["late", "broken"]},
    }
    assert stored()["tools"][-1] == {
        "name": "credit",
        "description": "Give credit.",
        "parameters": {"type": "object", "properties": properties, "required": ["amount"]},
        "http": {"method": "POST", "url": f"{SHOP}/credit"},
        "idempotent": True,
        "approval": "user",
        "approval_if": ["amount >= 20"],
        "timeout_ms": 5000,
    }


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [
        ("mock", {"name": "m"}, {"name": "m", "mock": {}}),
        ("mcp", {"mcp_url": SHOP, "mcp_tools": "a, b"}, {"mcp": {"url": SHOP, "tools": ["a", "b"]}}),
        ("registered", {"name": "weather", "approval": "user"}, {"name": "weather", "approval": "user"}),
        (
            "webhook",
            {"name": "w", "webhook_url": SHOP, "webhook_secret": "shop"},
            {"name": "w", "webhook": {"url": SHOP, "secret": "shop"}},
        ),
    ],
)
def test_each_other_kind_is_added(builder, agent, workspace, kind, fields, expected):
    Secret.objects.create(workspace=workspace, name="shop")
    submit(builder, page_of(kind=kind), **fields)
    assert stored()["tools"][-1] == expected


def test_editing_rows_keeps_what_they_do_not_show(builder, agent):
    rows = rows_of(builder, url := page_of(tool="refund"), "parameters")
    rows[0] |= {"name": "number", "description": "As printed"}
    rows[3]["type"] = "string"
    submit(builder, url, parameters=json.dumps(rows))
    kept = {name: RICH["properties"][name] for name in ("amount", "reason")}
    renamed = RICH["properties"]["order"] | {"description": "As printed"}
    properties = {"number": renamed, **kept, "lines": {"type": "string"}, "anything": {}}
    assert stored()["tools"][0]["parameters"] == RICH | {"properties": properties, "required": ["number", "amount"]}


PARTS = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["string", "integer", "array", "null", ["string", "null"], ["string", "number"]]),
        "description": st.text("a \n", max_size=5),
        "enum": st.lists(st.one_of(st.text("a ,\n", max_size=3), st.integers(), st.none()), max_size=3),
        "minimum": st.integers(),
    },
)


@given(st.dictionaries(st.text("ab_", min_size=1, max_size=3), PARTS, max_size=4))
def test_any_schema_comes_back_from_its_rows(properties):
    field = ArgumentsField(schema := {"type": "object", "properties": properties}, label="Arguments", required=False)
    assert field.clean(field.prepare_value(field.initial)) == schema


def test_steps_and_mentions_follow_a_new_name_and_a_step_goes_with_its_tool(builder, agent):
    submit(builder, page_of(tool="refund"), name="repay")
    assert (stored()["steps"][1], stored()["prompt"]) == ({"tool": "repay"}, "Use [@tool:repay].")
    submit(builder, page_of(tool="repay"), _remove="")
    assert (stored()["steps"], len(stored()["tools"])) == ([{"tool": "datetime"}], len(TOOLS) - 1)


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ({"name": "stock"}, "__all__", 'The agent has two tools called "stock"'),
        ({"name": "re/fund"}, "__all__", "This tool needs a name of at most 64 letters"),
        ({"http_url": "shop.example"}, "http_url", "Must start with http://"),
        ({"http_url": SHOP + "/{ordr}"}, "__all__", 'Did you mean "order"?'),
        ({"http_url": "http://127.0.0.1:10"}, "__all__", "An administrator can allow it by saving this themselves"),
        ({"http_headers": '{"Host": {"text": "x"}}'}, "http_headers", 'Header "Host": is not a header'),
        ({"bind": '{"customer": "user.name"}'}, "bind", 'Bound argument "customer": must be user.id'),
        ({"parameters": '[{"name": "a"}, {"name": "a"}]'}, "parameters", 'two arguments called "a"'),
        ({"parameters": '[{"name": ""}]'}, "parameters", "Argument 1, Argument name: must not be empty"),
        ({"parameters": "7"}, "parameters", "did not arrive"),
        ({"approval_if": '[{"argument": "amount", "value": "ten"}]'}, "approval_if", "must have a plain number"),
    ],
)
def test_a_refused_tool_names_its_fault_and_keeps_what_was_typed(builder, agent, fields, place, words):
    before, page = stored(), submit(builder, page_of(tool="refund"), **fields)
    assert words in errors_of(page)[place][0]
    assert stored() == before
    assert all(Fields(page.text).values[name] == [typed] for name, typed in fields.items())


def test_spaces_in_a_tools_name_become_underscores(builder, agent):
    assert "“Refund_an_order” was saved" in submit(builder, page_of(tool="refund"), name="Refund an order ").text


def test_an_operator_allows_a_private_address_by_saving_it(client, owner, agent):
    client.force_login(owner)
    submit(client, page_of(tool="refund"), http_url="http://127.0.0.1:10/x")
    assert PrivateOrigin.allows(agent.workspace_id, "http://127.0.0.1:10")


def test_pages_and_secrets_stay_in_their_workspace(client, member, outsider, agent, workspace):
    Secret.objects.create(workspace=workspace, name="ours")
    urls = [page_of(tool="datetime").replace("/tool/", f"/{page}/") for page in ("tool", "member", "openapi", "try")]
    for user, status, secrets in ((member, 200, ["ours"]), (outsider, 404, [])):
        client.force_login(user)
        assert {client.get(url).status_code for url in urls} == {status}
        assert list(client.get("/admin/options/secrets/").json()) == secrets
    assert client.post(urls[0], {"_remove": ""}).status_code == 404
    client.logout()
    assert all(client.get(url).url.startswith("/admin/login/") for url in urls)
