import json
import re

import jsonschema
import pytest
from django.core.management import call_command

from builder.api.urls import router
from runtime.channels.http import ROUTES


@pytest.fixture
def schema(client):
    return client.get("/api/schema/?format=json").json()


def test_the_schema_is_valid_and_made_without_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")


def test_every_endpoint_is_described_and_takes_the_key(schema):
    listed = {path for _, path, _ in ROUTES} | {f"/api/v1/{prefix}/" for prefix, _, _ in router.registry}
    assert listed <= schema["paths"].keys()
    assert schema["components"]["securitySchemes"] == {"apiKey": {"type": "http", "scheme": "bearer"}}
    assert all({"apiKey": []} in each["security"] for path in schema["paths"].values() for each in path.values())
    assert set(re.findall(r"#/components/schemas/(\w+)", json.dumps(schema))) <= schema["components"]["schemas"].keys()


def test_answers_fit_their_schemas(schema, rest, furnish):
    rest.ok("post", "langchain-tasks/", {"tools": ["calculator"]})  # It is shown by its bare name.
    rest.ok("post", "recipients/", {"address": "https://shop.example/hook", "events": ["budget.low"]})
    for collection in [*furnish(rest), "recipients"]:
        answer = schema["paths"][f"/api/v1/{collection}/"]["get"]["responses"]["200"]["content"]["application/json"]
        jsonschema.validate(rest.ok("get", f"{collection}/"), answer["schema"] | {"components": schema["components"]})


def test_an_editor_can_check_an_agent_file(client):
    checker = jsonschema.Draft202012Validator(client.get("/api/schema/agent-file/").json())
    assert checker.is_valid({"name": "A", "prompt": "Help.", "model": {"temperature": 0.5}})
    assert checker.is_valid({"name": "A", "model": "gpt-4o"})
    assert checker.is_valid({"name": "A", "packages": [{"steps": [{"type": "parser"}]}]})
    assert not checker.is_valid({"name": "A", "promt": "Help."})


def test_a_conversation_and_its_events_fit_their_schemas(schema, api, deploy, connection):
    def check(value, path, status, media_type="application/json"):
        described = schema["paths"][f"/api/v1{path}"]["post"]["responses"][status]["content"][media_type]["schema"]
        described = described if media_type == "application/json" else described["properties"]["data"]["contentSchema"]
        jsonschema.validate(value, described | {"components": schema["components"]})

    deploy(intro="Hi")
    check(api.post("/agents/support/conversations/").json(), "/agents/{slug}/conversations/", "201")
    check(api.post("/managed/support/ann/", json={"text": "Hi"}).json(), "/managed/{intent}/{user}/", "200")
    for event in api.start("support").stream("Hi"):
        check(event, "/conversations/{conversation}/messages/", "200", "text/event-stream")
