"""What only one provider needs, through real turns."""

import json
from dataclasses import replace

import pytest

from builder.errors import Invalid
from runtime.providers import vertex
from runtime.providers.base import Endpoint
from tests.providers.vendors import Anthropic, Azure, Gemini, Ollama, Responses, Vertex, call, only

ODD_TOOL = {
    "name": "print",
    "description": "Print a part.",
    "parameters": {
        "type": "object",
        "additionalProperties": False,
        "$defs": {"part": {"type": "object", "properties": {"parts": {"items": {"$ref": "#/$defs/part"}}}}},
        "properties": {
            "part-name": {"type": ["string", "null"], "format": "hostname"},
            "part": {"$ref": "#/$defs/part"},
            "size": {"oneOf": [{"const": "small"}, {"enum": [1, 2]}]},
            "tags": {"type": "array"},
        },
        "anyOf": [{"required": ["part-name"]}, {"required": ["part"]}],
    },
    "mock": {"result": "Printed"},
}


def uses(turn):
    return [(part["name"], part["arguments"], part["status"]) for part in turn["messages"] if part["type"] == "tool"]


@only(Gemini)
def test_gemini_gets_names_and_schemas_that_it_takes_and_loses_no_parameter(vendor, chat):
    turn = chat(tools=[ODD_TOOL]).say('[[call print {"part_name": "gear"}]]')
    assert uses(turn) == [("print", {"part-name": "gear"}, "done")]
    first, second = vendor.requests
    assert list(first["tools"][0]["function"]["parameters"]["properties"]) == ["part_name", "part", "size", "tags"]
    assert second["messages"][-2]["tool_calls"][0]["function"]["arguments"] == '{"part_name":"gear"}'


@only(Anthropic)
def test_anthropic_gets_no_choice_at_the_top_of_a_schema(vendor, chat):
    turn = chat(tools=[ODD_TOOL]).say('[[call print {"part-name": "gear"}]] [[call print {}]]')
    assert [status for *_, status in uses(turn)] == ["done", "failed"]


@pytest.mark.parametrize(("kind", "sign"), [(Gemini, "for call_"), (Anthropic, "signature"), (Responses, "sealed")])
def test_signed_reasoning_goes_back_unchanged_even_after_a_pause(vendor, chat, api, sign):
    vendor.thinks = True
    turn = chat(tools=[ODD_TOOL | {"approval": "user"}]).say('[[call print {"part": {}}]] [[results]]')
    turn = api.post(f"/approvals/{turn['approvals'][0]['id']}/", json={"decision": "approve"}).json()
    assert "Printed" in turn["text"] and "private reasoning" not in str(turn)
    assert [sign in str(request) for request in vendor.requests] == [False, True]


@only(Anthropic)
def test_reasoning_that_a_handoff_made_stale_is_dropped(vendor, chat):
    vendor.thinks = True
    talk = chat(team=[{"name": "billing", "description": "Invoices.", "prompt": "You handle billing."}])
    turn = talk.say('[[call transfer_to_agent {"name": "billing"}]] [[say Billing here]]')
    assert (turn["agent"], turn["text"]) == ("billing", "Billing here")
    assert ["signature" in str(request) for request in vendor.requests] == [False, True, False]


def test_a_conversation_can_move_between_providers(open_vendor, connect, chat):
    talk = None
    for kind in (Gemini, Anthropic, Responses, Ollama, Azure, Vertex):
        vendor = open_vendor(kind)
        vendor.thinks = True
        connect(kind.PROVIDER, kind.PROVIDER, vendor.url, vendor.key, kind.MODEL, **kind.OPTIONS)
        started = chat(model={"connection": kind.PROVIDER})
        talk = talk or started
        assert talk.say(f"{call('17*23')} [[results]]")["text"] == "391\n"
    assert [message["role"] for message in vendor.requests[-1]["messages"]].count("tool") == 6


@only(Anthropic)
def test_anthropic_gets_limits_that_it_takes_and_cached_tokens_cost_less(vendor, chat):
    vendor.troubles, vendor.cached = ["length"], 100
    turn = chat(model={"temperature": 1.5}).say("One", "Two")
    assert [request["max_tokens"] for request in vendor.requests] == [32000, 8192, 8192]
    assert turn["usage"]["prompt"] == 1000
    assert turn["cost"] == pytest.approx((700 * 1 + 200 * 0.1 + 100 * 1.25 + 100 * 5) / 1e6)


@only(Responses)
def test_a_model_that_points_to_the_responses_api_is_asked_there_from_then_on(vendor, chat):
    assert chat(model="gpt-4o").say("One", "[[say Two]]")["text"] == "Two"
    assert ["input" in request for request in vendor.requests] == [False, True, True]


@only(Responses)
def test_the_hosts_environment_adds_nothing_to_a_request(vendor, chat, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "the-hosts-own")
    chat().say("Hi")
    assert "the-hosts-own" not in str(vendor.headers)


@only(Azure)
def test_azure_takes_any_address_from_the_portal_and_names_its_filter(vendor, chat, api):
    talk = chat()
    for path in ("/", "/openai/v1/", "/openai/deployments/our-deployment/chat/completions"):
        api.patch("/connections/main/", json={"base_url": vendor.url + path}).raise_for_status()
        assert talk.say("[[say Hi]]")["text"] == "Hi"
    vendor.troubles = ["filtered"]
    assert talk.send("Hi").json()["error"]["code"] == "model_filtered"


@only(Ollama)
def test_ollama_is_told_the_context_size_and_sent_no_more(vendor, chat, api):
    api.patch("/connections/main/", json={"options": {"context_size": "500"}}).raise_for_status()
    chat().say(f"first {'x' * 1200}", f"second {'x' * 1200}")
    assert [request["options"]["num_ctx"] for request in vendor.requests] == [500, 500]
    assert "first" not in str(vendor.requests[-1])


@only(Vertex)
@pytest.mark.parametrize(("seconds", "sign_ins"), [(3599, 1), (60, 2)])
def test_vertex_signs_in_again_only_when_its_token_runs_out(vendor, chat, seconds, sign_ins):
    vendor.token_seconds = seconds
    chat().say("One", "Two")
    assert vendor.sign_ins == sign_ins


@only(Vertex)
def test_vertex_names_what_is_wrong_with_a_key(vendor, connect):
    with pytest.raises(Invalid, match="whole JSON file"):
        connect("other", "gemini-vertex", key="AIza-an-api-key")
    broken = json.dumps(json.loads(vendor.key) | {"private_key": "cut off"})
    assert "private key cannot be read" in connect("other", "gemini-vertex", key=broken).test().message


@only(Vertex)
def test_a_keys_token_address_does_not_share_the_connections_leave(vendor, connect, model):
    key = json.dumps(json.loads(vendor.key) | {"token_uri": f"{model.origin}/hook/token"})
    assert "private address" in connect("other", "gemini-vertex", key=key).test().message
    assert model.http.get("/_log").json() == []


def test_vertex_has_a_host_for_each_kind_of_location():
    endpoint = Endpoint("main", "gemini-vertex", vertex.GLOBAL, "")
    hosts = [vertex.host_of(replace(endpoint, options={"location": each})) for each in ("", "eu", "europe-west4")]
    assert hosts == [
        "https://aiplatform.googleapis.com",
        "https://aiplatform.eu.rep.googleapis.com",
        "https://europe-west4-aiplatform.googleapis.com",
    ]
