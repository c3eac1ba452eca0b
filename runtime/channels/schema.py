"""The endpoints that run turns are not in Django's URL table, so this hook adds them to the OpenAPI schema."""

import re
from typing import Any

import msgspec

from runtime.channels import endpoints, http, updates
from runtime.channels.openai import endpoints as openai
from runtime.engine.records import Event, TurnRecord

JSON, EVENTS = "application/json", "text/event-stream"
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "The same key returns the same turn, and runs nothing twice.",
    "schema": {"type": "string"},
}
CHAT = {"model": "support", "messages": [{"role": "user", "content": "Hello"}]}
PARAMETERS = {
    "id": "The approval's id, from the turn that waits for it.",
    "conversation": "The conversation's id.",
    "intent": "An intent's name, or an agent's slug.",
    "number": "The turn's number.",
    "slug": "The agent's slug.",
    "user": "Your own name for the user.",
}


def add_turn_endpoints(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    (new_conversation, new_message, decision, turn, event, news), components = msgspec.json.schema_components(
        [endpoints.NewConversation, endpoints.NewMessage, endpoints.Decision, TurnRecord, Event, updates.Updates],
        ref_template="#/components/schemas/{name}",
    )
    result["components"]["schemas"] |= components
    event = holding(data={"type": "string", "contentMediaType": JSON, "contentSchema": event})
    opened = {"allOf": [{"$ref": "#/components/schemas/Conversation"}, holding(opening=turn)]}
    message = {
        "requestBody": body(new_message, example={"text": "Hello"}),
        "responses": {
            "200": answer("The turn; with `stream`, its events.", {JSON: turn, EVENTS: event}),
            "502": answer("The failed turn: the model gave an error.", {JSON: turn}),
            "504": answer("The failed turn: the model timed out.", {JSON: turn}),
        },
    }
    ended = {"responses": {"200": answer("The conversation.", {JSON: {"$ref": "#/components/schemas/Conversation"}})}}
    mcp = foreign("A JSON-RPC response.", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    mcp["responses"] |= {
        "202": {"description": "A notification was taken."},
        "4XX": answer("Refused, perhaps with a JSON-RPC error.", {JSON: holding(error=holding())}),
    }
    details: dict[http.Handler, dict[str, Any]] = {
        endpoints.start_conversation: {
            "requestBody": body(new_conversation, example={}),
            "responses": {"201": answer("The conversation, with its opening turn.", {JSON: opened})},
        },
        endpoints.send_message: message,
        endpoints.managed_message: {**message, "tags": ["managed"]},
        endpoints.decide_approval: {
            **message,
            "requestBody": body(decision, example={"decision": "approve"}),
            "tags": ["approvals"],
        },
        endpoints.turn_events: {"responses": {"200": answer("The turn's events.", {EVENTS: event})}},
        updates.conversation_updates: {
            "parameters": [path_parameter("conversation"), *map(query_parameter, updates.PARAMETERS.items())],
            "responses": {"200": answer("What is new.", {JSON: news})},
        },
        endpoints.stop_conversation: {"responses": {"202": answer("The turns are being stopped.", {JSON: holding()})}},
        endpoints.end_conversation: ended,
        endpoints.end_managed: {**ended, "tags": ["managed"]},
        openai.list_models: foreign("OpenAI's list of models."),
        openai.get_model: foreign("OpenAI's model object."),
        openai.complete_chat: foreign("OpenAI's chat completion; with `stream`, its chunks.", CHAT, streams=True),
        endpoints.mcp: mcp,
    }
    for method, path, handler in http.ROUTES:
        parameters = [path_parameter(name) for name in re.findall(r"\{(\w+)\}", path)]
        takes_message = handler in (endpoints.send_message, endpoints.managed_message)
        result["paths"].setdefault(path, {})[method.lower()] = {
            "operationId": handler.__name__,
            "description": handler.__doc__,
            "tags": ["conversations"],
            "security": [{"apiKey": []}],
            "parameters": [*parameters, IDEMPOTENCY_KEY] if takes_message else parameters,
            **details[handler],
        }
    page = holding(results={"type": "array", "items": turn}, next={"type": ["string", "null"]})
    turns = result["paths"]["/api/v1/conversations/{id}/turns/"]["get"]
    turns["responses"]["200"] = answer("A page of turns.", {JSON: page})
    return result


def foreign(result: str, example: dict[str, Any] | None = None, *, streams: bool = False) -> dict[str, Any]:
    """An endpoint whose format others publish."""
    request = {"requestBody": body(holding(), example)} if example else {}
    kinds = dict.fromkeys([JSON, EVENTS] if streams else [JSON], holding())
    return {"tags": ["clients"], **request, "responses": {"200": answer(result, kinds)}}


def path_parameter(name: str) -> dict[str, Any]:
    return {"name": name, "in": "path", "required": True, "description": PARAMETERS[name], "schema": {"type": "string"}}


def query_parameter(described: tuple[str, str]) -> dict[str, Any]:
    return {"name": described[0], "in": "query", "description": described[1], "schema": {"type": "integer"}}


def holding(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def body(schema: Any, example: dict[str, Any]) -> dict[str, Any]:
    return {"required": bool(example), "content": {JSON: {"schema": schema, "example": example}}}


def answer(description: str, schemas: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {kind: {"schema": schema} for kind, schema in schemas.items()}}
