import copy
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder.errors import PlatformError
from builder.importers.openapi import document, operations
from builder.models import Step
from tests.own_tools.shop import call

SHOP = Path(__file__).with_name("shop.openapi.yaml").read_bytes()
SWAGGER = {
    "swagger": "2.0",
    "host": "pets.example",
    "basePath": "/api/",
    "schemes": ["http", "https"],
    "securityDefinitions": {"login": {"type": "basic"}},
    "security": [{"login": []}],
    "definitions": {"Tags": {"type": "array", "items": {"type": "string"}}},
    "paths": {
        "/pets": {
            "get": {"parameters": [{"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}}]},
            "post": {"parameters": [{"name": "name", "in": "formData", "type": "string", "required": True}]},
            "put": {"parameters": [{"name": "tags", "in": "body", "schema": {"$ref": "#/definitions/Tags"}}]},
            "patch": {"parameters": [{"name": "photo", "in": "formData", "type": "file"}]},
        }
    },
}


def read(data):
    return operations.operations_of(document.read(data if isinstance(data, bytes) else json.dumps(data).encode()))


def tool_of(data, name, address=""):
    return operations.tools_of(read(data), [name], address, {})[0].dump()


def with_body(schema, **more):
    body = {"content": {"application/json": {"schema": schema}}}
    paths = {"/a": {"post": {"operationId": "a", "requestBody": body}}}
    return {"openapi": "3.1.0", "servers": [{"url": "https://a.example"}], "paths": paths, **more}


def test_imported_tools_send_what_the_document_describes(api, deploy, connection, shop, secret):
    deploy(tools=[{"name": "warm_up", "http": shop.url}])
    query = {"operations": "*", "address": shop.url, "secrets": "token:shop"}
    answer = api.post("/agents/support/import-tools/", params=query, content=SHOP).json()
    assert answer["warnings"] == [
        "addPhoto is left out. Its body is image/png. A tool sends JSON or a form.",
        'listOrders: The cookie parameter "theme" has a form that a tool cannot send, so it is left out.',
        "replace_order: A deeply nested or recursive part of its arguments is not described or checked.",
        'There is no secret "127-0-0-1-key" yet.',
    ]
    api.post("/agents/support/deploy/")
    arguments = {"filter_status": ["open", "sent"], "fields": "id,total", "X-Locale": "de"}
    assert call(api.start("support"), "listOrders", **arguments)[0] == "done"
    body = {"arguments": {"id_in_path": 7, "id": "A", "total": None}, "confirm": True}
    assert api.post("/agents/support/tools/replace_order/try/", json=body).json()["status"] == "done"

    listing, change = shop.requests
    assert listing.query == [("filter[status]", "open"), ("filter[status]", "sent"), ("fields", "id,total")]
    assert (listing.headers["X-Locale"], listing.headers["Authorization"][:11]) == ("de", "Bearer tok/")
    assert (change.method, change.path, json.loads(change.body)) == ("PUT", "/orders/7", {"id": "A", "total": None})


def test_references_and_openapis_own_keywords_become_plain_json_schema():
    assert tool_of(SHOP, "replace_order")["parameters"] == {
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "total": {"type": ["number", "null"], "exclusiveMinimum": 0.5},
            "replaces": {},
            "id_in_path": {"type": "integer", "description": "The order's number."},
        },
        "required": ["id", "id_in_path"],
    }
    assert tool_of(SHOP, "delete_orders_id")["http"] == {
        "method": "DELETE",
        "url": "https://eu.shop.example/v1/orders/{id}",
        "query": {"api_key": {"secret": "eu-shop-example-key"}},
    }


def test_swagger_has_its_own_addresses_lists_forms_and_bodies():
    listing, form, whole = (tool_of(SWAGGER, f"{method}_pets") for method in ("get", "post", "put"))
    assert listing["http"]["url"] == "https://pets.example/api/pets"
    assert listing["http"]["headers"] == {"Authorization": {"text": "Basic ", "secret": "pets-example-login"}}
    assert listing["parameters"]["properties"] == {
        "ids": {"type": "string", "description": "Separate several with commas."}
    }
    assert (form["http"]["encoding"], form["parameters"]["required"]) == ("form", ["name"])
    assert (whole["http"]["body_argument"], whole["parameters"]["properties"]["body"]["type"]) == ("body", "array")
    assert "multipart/form-data" in read(SWAGGER)["patch_pets"].obstacle


def test_a_document_without_a_host_needs_an_address_and_keeps_its_path():
    data = with_body({}, servers=[{"url": "/v2"}])
    with pytest.raises(PlatformError, match="address: is required"):
        tool_of(data, "a")
    assert tool_of(data, "a", "https://b.example/")["http"]["url"] == "https://b.example/v2/a"
    assert tool_of(data, "a", "https://b.example/v3")["http"]["url"] == "https://b.example/v3/a"


@pytest.mark.parametrize(
    ("reference", "words"), [("pet.yaml#/Pet", "another file"), ("#/gone", "not in the document"), ("#/loop", "circle")]
)
def test_a_reference_that_leads_nowhere_is_named(reference, words):
    assert words in read(with_body({"$ref": reference}, loop={"$ref": "#/loop"}))["a"].obstacle


def test_keywords_are_read_in_any_letter_case_and_a_bound_that_is_no_number_is_named():
    odd = SHOP.replace(b"in: query", b"in: Query").replace(b"type: array", b"type: Array")
    assert tool_of(odd, "listOrders") == tool_of(SHOP, "listOrders")
    assert 'The minimum "n/a" is no number' in read(with_body({"minimum": "n/a"}))["a"].notes[0]


def test_references_that_multiply_give_a_small_schema():
    levels = {f"s{n}": {"properties": {key: {"$ref": f"#/s{n + 1}"} for key in "abcdefghij"}} for n in range(30)}
    data = with_body({"$ref": "#/s0"}, s30={}, **levels)
    assert read(data)["a"].notes and len(json.dumps(tool_of(data, "a"))) < 20_000


def test_operations_that_share_a_name_get_one_each():
    paths = {
        f"/{n}": {"get": {"operationId": name}} for n, name in enumerate(["a b", "a.b", "a_b_2", "1", "rag_search"])
    }
    assert list(read({"openapi": "3.0.0", "paths": paths})) == ["a_b", "a_b_2", "a_b_2_2", "op_1", "rag_search_2"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"name: Support", "no OpenAPI document"),
        (b"<!doctype html>", "web page"),
        (b"openapi: 4.0.0", "2.0, 3.0 and 3.1"),
        (b"openapi: 3.1.0\nwebhooks: {}", "nothing to call"),
        (b"openapi: [", "Line 2"),
        pytest.param(b" " * 5_000_001, "at most 5 MB", id="huge"),
    ],
)
def test_what_is_no_usable_document_is_refused_with_the_cause(content, words):
    with pytest.raises(PlatformError, match=words):
        document.read(content)


def test_the_api_lists_operations_and_a_refused_import_adds_nothing(api, deploy, shop):
    listed = api.post("/openapi-operations/", content=SHOP).json()["operations"]
    assert [(each["name"], each["schemes"], bool(each["obstacle"])) for each in listed[2:]] == [
        ("delete_orders_id", ["key"], False),
        ("addPhoto", ["token"], True),
    ]
    deploy(tools=[{"name": "listOrders", "http": shop.url}])
    for query, words in [
        ({"operations": "replace_order,listOrders"}, 'already a tool "listOrders"'),
        ({"operations": "replace_order,addPhoto"}, '"addPhoto" cannot be imported'),
        ({"operations": "replace_ordr"}, 'Did you mean "replace_order"?'),
        ({"secrets": "tokn:shop"}, 'Did you mean "token"?'),
        ({"address": "http://127.0.0.1:9"}, "is a private address"),
        ({"member": "nobody"}, 'has no member "nobody"'),
    ]:
        params = {"operations": "replace_order", "address": shop.url} | query
        assert (
            words in api.post("/agents/support/import-tools/", params=params, content=SHOP).json()["error"]["message"]
        )
    assert len(Step.objects.get(type="llm").spec.tools) == 1


def holders(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield data, key
        yield from holders(value)


ODD = st.sampled_from(
    [None, True, -1, 1.5, "", "{x}", "#", [], [[]], [None, 1], {}, {"$ref": "#"}, {"$ref": 1}, {"": {}}]
)


@settings(max_examples=300)
@given(st.sampled_from([document.read(SHOP).data, SWAGGER]), st.data())
def test_a_damaged_document_gives_tools_or_causes_and_never_a_crash(whole, draws):
    data = copy.deepcopy(whole)
    for holder, key in draws.draw(st.lists(st.sampled_from(list(holders(data))), min_size=1, max_size=3)):
        holder[key] = draws.draw(ODD)
    with suppress(PlatformError):
        for name, operation in (found := read(data)).items():
            assert operation.obstacle or operations.tools_of(found, [name], "", {})[0].name == name
