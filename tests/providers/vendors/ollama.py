"""Ollama's own API."""

import json

from tests.providers.vendors.base import Vendor, require


class Ollama(Vendor):
    PROVIDER, MODEL, PRICE = "ollama", "qwen3:latest", 0
    MODELS = ["qwen3:latest", "llama3.2:latest"]
    ERRORS = {
        "busy": (503, {"error": "server busy, please try again.  maximum pending requests exceeded"}),
        "model": (404, {"error": "model not found, try pulling it first"}),
        "window": (400, {"error": "the input length exceeds the context length"}),
    }
    BREAK = '{"error": "Out of order"}\n'
    CONTENT_TYPE = "application/x-ndjson"
    key = ""

    def routes(self):
        tags = [{"name": name, "model": name, "size": 1} for name in [*self.MODELS, "nomic-embed-text:latest"]]
        return {"POST /api/chat": self.chat, "GET /api/tags": self.listing({"models": tags})}

    def authorize(self, request):
        """It has no key, and ignores one."""

    def temperature(self, body):
        return body["options"].get("temperature")

    def checked_messages(self, body):
        require(body.keys() <= {"model", "messages", "stream", "tools", "options", "truncate"}, "it would be ignored")
        require(body["options"]["num_ctx"] and body["truncate"] is False, "messages would be dropped without a word")
        for message in body["messages"]:
            require(message["role"] != "tool" or message["tool_name"], "a result needs its tool's name")
            for call in message.get("tool_calls", ()):
                require(isinstance(call["function"]["arguments"], dict), "cannot unmarshal string into arguments")
        return body["messages"]

    def frames(self, body, reply):
        """Calls come whole, and from older servers without an id."""
        pieces = [{"thinking": "private reasoning"}] * self.thinks + [{"content": piece} for piece in reply.pieces]
        pieces += [{"tool_calls": [{"function": {"name": n, "arguments": json.loads(a)}}]} for n, a in reply.calls]
        empty = {"role": "assistant", "content": ""}
        chunks = [{"message": empty | piece, "done": False} for piece in pieces]
        counts = {"prompt_eval_count": self.PROMPT_TOKENS, "eval_count": self.COMPLETION_TOKENS}
        chunks.append({"message": empty, "done": True, "done_reason": "stop", **counts})
        head = {"model": body["model"], "created_at": "2026-01-01T00:00:00Z"}
        return [json.dumps(head | chunk) + "\n" for chunk in chunks]
