"""What an HTTP tool sends."""

import json
import random
from urllib.parse import parse_qsl, unquote

import pytest

from builder.errors import Invalid
from tests.own_tools.shop import call, call_all, shown_to, takes
from tests.support.clients import Api

ODD = "a/b?c=d&e#f;g %2F+\"é' {text} {{ 7 | plus: 1 }}"


def test_arguments_are_the_query_of_a_read_and_the_body_of_a_write(with_tools, shop):
    parameters = takes("text", tags={"type": "array"}, price={"type": "object"}, gift={"type": "boolean"})
    kinds = {"get": {}, "json": {"method": "post"}, "form": {"method": "POST", "encoding": "form"}}
    chat = with_tools(
        *({"name": name, "parameters": parameters, "http": {"url": shop.url} | keys} for name, keys in kinds.items())
    )
    arguments = {"text": ODD, "tags": ["a", "b"], "price": {"cents": 5}, "gift": True}
    assert [call(chat, name, **arguments) for name in kinds] == [("done", '{"ok": true}')] * 3
    get, as_json, form = shop.requests
    flat = [("text", ODD), ("tags", "a"), ("tags", "b"), ("price[cents]", "5"), ("gift", "true")]
    assert (get.method, get.query, get.body) == ("GET", flat, b"")
    assert (as_json.headers["Content-Type"], json.loads(as_json.body)) == ("application/json", arguments)
    assert (form.headers["Content-Type"], parse_qsl(form.body.decode())) == ("application/x-www-form-urlencoded", flat)


def test_any_text_stays_one_value_in_the_place_that_it_was_given(with_tools, shop):
    http = {
        "method": "PUT",
        "url": shop.url + "/café/{text}/notes?a=1&b={text}",
        "query": {"c": {"argument": "text"}},
        "headers": {"X-Note": {"text": "<", "argument": "text"}},
        "body_argument": "text",
    }
    chat = with_tools({"name": "note", "parameters": takes("text"), "http": http})
    pieces, chance = [*"/\\?#&=+;:@%{}\"' é☃", "%2e", "%41", "%00", "x"], random.Random(3)
    texts = [ODD, *("".join(chance.choices(pieces, k=8)) + "x" for _ in range(30))]
    assert {status for status, _ in call_all(chat, *(("note", {"text": text}) for text in texts))} == {"done"}
    sent = {json.loads(request.body): request for request in shop.requests}
    for text in texts:
        request = sent[text]
        assert [unquote(part) for part in request.path.split("/")] == ["", "café", text, "notes"]
        assert ";" not in request.path
        assert request.query == [("a", "1"), ("b", text), ("c", text)]
        assert request.headers["X-Note"].encode("latin-1").decode() == f"<{text}"


def test_an_argument_that_would_leave_its_place_is_refused(with_tools, shop):
    http = {"url": shop.url + "/orders/{order}/items", "headers": {"X-Note": {"argument": "note"}}}
    chat = with_tools({"name": "items", "parameters": takes("order", note={}), "http": http})
    calls = [{"order": order} for order in ("", ".", "..", "../admin", "a\\..\\b", "..;x")]
    *in_path, in_header = call_all(chat, *(("items", each) for each in [*calls, {"order": "1", "note": "a\r\nB: c"}]))
    assert all(status == "failed" and "part of an address" in result for status, result in in_path)
    assert in_header == ("failed", "Error: The header X-Note cannot hold a line break or a control character.")
    assert shop.requests == []


def test_wrong_arguments_send_nothing_and_say_what_to_correct(with_tools, shop):
    others = {"count": {"$ref": "#/$defs/count"}, "code": {"pattern": "^[A-Z]+$"}, "slow": {"pattern": "^(a|aa)+$"}}
    others["again"] = {"$ref": "#"}
    schema = takes("order", **others) | {"$defs": {"count": {"type": "integer", "minimum": 1}}}
    schema["$schema"] = "http://json-schema.org/draft-07/schema#"
    chat = with_tools({"name": "order", "parameters": schema, "http": shop.url})
    table = [
        ({}, "'order' is a required property"),
        ({"order": 7}, "order: 7 is not of type 'string'"),
        ({"order": "1", "count": 0}, "count: 0 is less than the minimum of 1"),
        ({"order": "1", "code": "abc"}, "code: does not match ^[A-Z]+$"),
        ({"order": "1", "admin": True}, "There is no argument admin"),
        ({"order": "1", "again": {"order": "1", "slow": "a" * 60 + "!"}}, "took too long"),
    ]
    for (status, result), (_, cause) in zip(
        call_all(chat, *(("order", each) for each, _ in table)), table, strict=True
    ):
        assert status == "failed" and cause in result
    assert shop.requests == []


def test_a_schema_that_would_take_for_ever_is_stopped(with_tools, shop):
    parts = {f"p{at}": {"allOf": [{"$ref": f"#/$defs/p{at + 1}"}] * 2} for at in range(40)} | {"p40": {}}
    chat = with_tools({"name": "slow", "parameters": {"$ref": "#/$defs/p0", "$defs": parts}, "http": shop.url})
    assert call(chat, "slow") == ("failed", "Error: The arguments take too long to check.")


def test_a_customer_can_fetch_only_their_own_order(with_tools, api, shop, model):
    http = {"url": shop.url + "/customers/{customer}/orders/{order}", "headers": {"X-User": {"bind": "user.id"}}}
    tool = {"name": "order", "parameters": takes("customer", "order"), "bind": {"customer": "user.id"}, "http": http}
    call(with_tools(tool, user="ann"), "order", order="7", customer="bob")
    assert [(each.path, each.query, each.headers["X-User"]) for each in shop.requests] == [
        ("/customers/ann/orders/7", [], "ann")
    ]
    assert shown_to(model)["order"]["parameters"] == {"type": "object"} | takes("order")
    nobody = call(api.start("support"), "order", order="7", customer="bob")
    assert nobody == ("failed", "Error: This tool needs user.id, which this conversation does not have.")
    assert len(shop.requests) == 1


def test_an_open_schema_cannot_replace_what_the_builder_set(with_tools, shop):
    http = {"url": shop.url + "/?shop=ours", "query": {"tenant": {"bind": "context.tenant"}}}
    chat = with_tools({"name": "find", "parameters": {"type": "object"}, "http": http}, context={"tenant": "acme"})
    call(chat, "find", shop="theirs", tenant="other", q="tea")
    assert shop.requests[0].query == [("shop", "ours"), ("q", "tea"), ("tenant", "acme")]


def test_a_visitor_cannot_supply_a_bound_value(deploy, connection, server, shop):
    deploy(access="public", tools=[{"name": "mine", "bind": {"who": "context.who"}, "http": shop.url}])
    with Api(server) as visitor:
        turn = visitor.start("support", context={"who": "ann"}).say("[[call mine {}]][[results]]")
    assert "This tool needs context.who" in turn["text"] and shop.requests == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"http": "ftp://127.0.0.1/"}, "must start with http"),
        ({"http": "http://{host}/"}, "argument in its host"),
        ({"http": "http://ann:pw@127.0.0.1/"}, "must not hold a user name"),
        ({"http": "http://127.0.0.1/{{ user.id }}"}, "is not a template"),
        ({"http": "http://127.0.0.1/{ordr}", "parameters": takes("order")}, 'Did you mean "order"'),
        ({"http": {"url": "http://127.0.0.1/", "headers": {"Host": "x"}}}, "not a header that a tool can set"),
        ({"mock": "x", "bind": {"who": "memory.current.input"}}, "must be user.id"),
        ({"mock": "x", "parameters": takes(a={"type": "text"})}, "is not a JSON Schema"),
        ({"mock": "x", "parameters": takes(a={"$ref": "other.json"})}, "only to its own parts"),
        ({"mock": "x", "parameters": {"patternProperties": {"a+": {}}}}, "cannot use patternProperties"),
        ({"mcp": {"command": "ls", "tools": ["a"]}}, "unknown key"),
        ({"mcp": {"server": "crm", "headers": {"A": "b"}, "tools": ["a"]}}, "headers to a local server"),
    ],
)
def test_a_faulty_tool_is_refused_when_it_is_saved(deploy, keys, cause):
    with pytest.raises(Invalid, match=cause):
        deploy(tools=[{"name": "own"} | keys])
