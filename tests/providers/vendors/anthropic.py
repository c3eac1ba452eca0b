"""Anthropic's Messages API."""

import json
import re

from tests.providers.vendors.base import Trouble, Vendor, require, sse
from tests.support import model_server


def error(status, kind, message):
    return status, {"type": "error", "error": {"type": kind, "message": message}}


def bound_to(body, messages):
    """A signature holds only while all that came before it is the same."""
    return str(hash(json.dumps([body.get("system"), body.get("tools"), messages])))


class Anthropic(Vendor):
    PROVIDER, MODEL, PRICE = "anthropic", "claude-haiku-4-5", 0.0015
    MODELS = ["claude-sonnet-5-5", "claude-haiku-4-5"]
    ERRORS = {
        "key": error(401, "authentication_error", "invalid x-api-key"),
        "quota": error(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        "busy": error(529, "overloaded_error", "Overloaded"),
        "model": error(404, "not_found_error", "model: not found"),
        "window": error(400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"),
        "temperature": error(400, "invalid_request_error", "`temperature` is deprecated for this model."),
        "signature": error(400, "invalid_request_error", "The block is bound to a different conversation."),
        "length": error(400, "invalid_request_error", "max_tokens: 32000 > 8192, which is the maximum allowed."),
    }
    BREAK = sse(error(529, "overloaded_error", "Out of order")[1], "error")
    cached = 0

    def routes(self):
        listed = [{"type": "model", "id": name, "created_at": "2026-01-01T00:00:00Z"} for name in self.MODELS]
        return {"POST /v1/messages": self.chat, "GET /v1/models": self.listing({"data": listed, "has_more": False})}

    def authorize(self, request):
        require(request.headers.get("anthropic-version"), "anthropic-version: header is required")
        super().authorize(request)

    def checked_messages(self, body):
        require(body.keys() <= {"model", "messages", "stream", "max_tokens", "system", "tools", "temperature"}, "key")
        require(body["max_tokens"] > 0 and 0 <= body.get("temperature", 0) <= 1, "out of range")
        for tool in body.get("tools", ()):
            require(model_server.TOOL_NAME.fullmatch(tool["name"]) and tool["input_schema"]["type"] == "object", "tool")
            require(not tool["input_schema"].keys() & {"oneOf", "allOf", "anyOf"}, "no choice at the top level")
        roles = "".join(turn["role"] for turn in body["messages"])
        require(re.fullmatch("(userassistant)*user", roles), "the user comes first, last and in between")
        messages = []
        for at, turn in enumerate(body["messages"]):
            blocks = turn["content"]
            blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
            require(blocks, "content must not be empty")
            for block in blocks:
                match block["type"]:
                    case "thinking" if block["signature"] != bound_to(body, body["messages"][:at]):
                        raise Trouble("signature")
                    case "text":
                        require(block["text"].strip(), "text content blocks must contain non-whitespace text")
                        messages.append({"role": turn["role"], "content": block["text"]})
                    case "tool_use":
                        require(re.fullmatch(r"[\w-]+", block["id"]) and isinstance(block["input"], dict), "tool_use")
                        require(model_server.TOOL_NAME.fullmatch(block["name"]), "tool_use.name")
                    case "tool_result":
                        messages.append({"role": "tool", "tool_call_id": block["tool_use_id"], **block})
            if calls := [block for block in blocks if block["type"] == "tool_use"]:
                messages.append({"role": "assistant", "tool_calls": calls})
        return messages

    def frames(self, body, reply):
        blocks = []
        if self.thinks:
            deltas = [{"type": "thinking_delta", "thinking": "private reasoning"}]
            deltas.append({"type": "signature_delta", "signature": bound_to(body, body["messages"])})
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
        if reply.pieces:
            blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": t} for t in reply.pieces]))
        for name, arguments in reply.calls:
            pieces = [""] if arguments == "{}" else ["", arguments[:5], arguments[5:]]
            block = {"type": "tool_use", "id": f"toolu_{next(model_server.ids)}", "name": name, "input": {}}
            blocks.append((block, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]))
        usage = {"input_tokens": self.PROMPT_TOKENS - 3 * self.cached, "output_tokens": 1}
        usage |= {"cache_read_input_tokens": 2 * self.cached, "cache_creation_input_tokens": self.cached}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        events = [("message_start", {"message": message | {"stop_reason": None, "usage": usage}}), ("ping", {})]
        for index, (block, deltas) in enumerate(blocks):
            events.append(("content_block_start", {"index": index, "content_block": block}))
            events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
            events.append(("content_block_stop", {"index": index}))
        reason = "refusal" if "filtered" in reply.flags else "tool_use" if reply.calls else "end_turn"
        end = {"delta": {"stop_reason": reason, "stop_sequence": None}}
        events.append(("message_delta", end | {"usage": usage | {"output_tokens": self.COMPLETION_TOKENS}}))
        return [sse({"type": kind, **event}, kind) for kind, event in [*events, ("message_stop", {})]]
