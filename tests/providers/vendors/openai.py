"""OpenAI's Chat Completions, and the services that borrow it."""

import json

from starlette.responses import JSONResponse

from tests.providers.vendors.base import Vendor, require, sse
from tests.support import model_server


def error(status, message, code=None, kind="invalid_request_error"):
    return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}


def model_list(*names):
    return {"object": "list", "data": [{"id": name, "object": "model", "created": 1} for name in names]}


class Compatible(Vendor):
    PROVIDER, MODEL, PATH = "openai-compatible", "home-made", "/v1"
    MODELS = ["home-made", "other"]
    ERRORS = {
        "key": error(401, f"Incorrect API key provided: {Vendor.key}", "invalid_api_key"),
        "quota": error(429, "You exceeded your current quota.", "insufficient_quota", "insufficient_quota"),
        "busy": error(429, "Rate limit reached. Please try again.", "rate_limit_exceeded", "requests"),
        "model": error(404, "The model does not exist or you do not have access to it.", "model_not_found"),
        "window": error(400, "Your input exceeds the limit of this model.", "context_length_exceeded"),
        "temperature": error(400, "Unsupported value: 'temperature' does not support 0.3.", "unsupported_value"),
    }
    BREAK = sse(error(500, "Out of order", kind="server_error")[1])
    MESSAGE_KEYS = {"role", "content", "tool_calls", "tool_call_id"}
    CALL_KEYS = {"id", "type", "function"}

    def routes(self):
        return {"POST /v1/chat/completions": self.chat, "GET /v1/models": self.listing(model_list(*self.MODELS))}

    def checked_messages(self, body):
        require(body.keys() <= {"model", "messages", "stream", "stream_options", "tools", "temperature"}, "unknown key")
        require(body["stream"] is True and body.get("tools") != [], "only streams, and no empty list of tools")
        for tool in body.get("tools", ()):
            require(tool["type"] == "function" and model_server.TOOL_NAME.fullmatch(tool["function"]["name"]), "tool")
        for message in body["messages"]:
            require(message.keys() <= self.MESSAGE_KEYS, f"unknown key in {message}")
            for call in message.get("tool_calls", ()):
                require(call.keys() <= self.CALL_KEYS and call["type"] == "function", f"unknown key in {call}")
                require(isinstance(json.loads(call["function"]["arguments"]), dict), "arguments must be an object")
        return body["messages"]

    def served(self, body):
        return body["model"]

    def deltas(self, reply):
        return [{"content": piece} for piece in reply.pieces] + model_server.call_deltas(reply)

    def usage(self):
        prompt, completion = self.PROMPT_TOKENS, self.COMPLETION_TOKENS
        return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}

    def frames(self, body, reply):
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": self.served(body)}
        deltas = [{"role": "assistant", "content": ""}, *self.deltas(reply)]
        chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        reason = "content_filter" if "filtered" in reply.flags else model_server.finish_reason(reply)
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
        if body.get("stream_options") == {"include_usage": True}:
            chunks.append({"choices": [], "usage": self.usage()})
        return [*(sse(head | chunk) for chunk in chunks), sse("[DONE]")]


class OpenAI(Compatible):
    PROVIDER, MODEL, PRICE = "openai", "gpt-4o", 0.0035
    MODELS = ["gpt-4o", "gpt-5-pro"]

    def routes(self):
        listed = model_list("text-embedding-3-small", *self.MODELS, "whisper-1")
        return super().routes() | {"GET /v1/models": self.listing(listed)}

    def served(self, body):
        return "gpt-4o-2024-08-06"


class Azure(OpenAI):
    PROVIDER, MODEL, PATH = "azure-openai", "our-deployment", ""
    MODELS = ["our-deployment"]
    ERRORS = OpenAI.ERRORS | {
        "key": (401, {"error": {"code": "401", "message": "Access denied due to invalid subscription key."}}),
        "model": (404, {"error": {"code": "DeploymentNotFound", "message": "The API deployment does not exist."}}),
        "filtered": error(400, "The response was filtered due to the prompt.", "content_filter"),
    }

    def routes(self):
        return {
            "POST /openai/v1/chat/completions": self.chat,
            "GET /openai/v1/models": self.listing(model_list("gpt-4o", "dall-e-3")),
            "GET /openai/deployments": self.listing(model_list(*self.MODELS)),
        }

    def frames(self, body, reply):
        return [sse({"id": "", "model": "", "choices": [], "prompt_filter_results": []}), *super().frames(body, reply)]


class HuggingFace(Compatible):
    PROVIDER, MODEL, PRICE = "huggingface", "openai/gpt-oss-120b:together", 0.00021
    MODELS = ["openai/gpt-oss-120b", "Qwen/Qwen3-8B"]
    ERRORS = Compatible.ERRORS | {
        "key": (401, {"error": "Invalid credentials in Authorization header"}),
        "quota": (402, {"error": "You have exceeded your monthly included credits for Inference Providers."}),
        "window": (422, {"error": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192."}),
    }

    def routes(self):
        async def for_anybody(request):
            return JSONResponse(model_list(*self.MODELS))

        return super().routes() | {"GET /v1/models": for_anybody, "GET /api/whoami-v2": self.listing({"name": "us"})}

    def serves(self, model):
        return model.partition(":")[0] in self.MODELS

    def served(self, body):
        return body["model"].partition(":")[0]
