"""OpenAI's Responses API."""

import json

from tests.providers.vendors.base import Trouble, require, sse
from tests.providers.vendors.openai import OpenAI, error
from tests.support import model_server


class Responses(OpenAI):
    MODEL, PRICE = "gpt-5-pro", 0.027
    ERRORS = OpenAI.ERRORS | {
        "elsewhere": error(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
    }
    BREAK = sse({"type": "error", "code": "server_error", "message": "Out of order", "param": None}, "error")
    THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}

    def routes(self):
        async def elsewhere(request):
            self.requests.append(await request.json())
            raise Trouble("elsewhere")

        return super().routes() | {"POST /v1/responses": self.chat, "POST /v1/chat/completions": elsewhere}

    def checked_messages(self, body):
        require(body["store"] is False and body["stream"] is True, "nothing may be stored")
        require(all(tool["strict"] is False for tool in body.get("tools", ())), "optional parameters must stay so")
        messages, last = [], None
        for item in body["input"]:
            match kind := item.get("type", "message"):
                case "message":
                    messages.append({"role": item["role"], "content": item["content"]})
                case "reasoning":
                    require(item["encrypted_content"] == "sealed", "the encrypted content could not be verified")
                case "function_call":
                    require(isinstance(json.loads(item["arguments"]), dict), "arguments must be an object")
                    require(not item.get("id") or last in ("reasoning", kind), "a call without its reasoning item")
                    messages += [] if last == kind else [{"role": "assistant", "tool_calls": []}]
                    messages[-1]["tool_calls"].append({"id": item["call_id"]})
                case "function_call_output":
                    messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            last = kind
        return messages

    def frames(self, body, reply):
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "output": []}
        response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        events, output = [("created", {"response": response | {"status": "in_progress"}})], []

        def add(begun, finished, kind="", pieces=()):
            at = {"output_index": len(output)}
            events.append(("output_item.added", at | {"item": begun}))
            events.extend((kind, at | {"item_id": begun["id"], "content_index": 0, "delta": each}) for each in pieces)
            events.append(("output_item.done", at | {"item": begun | finished}))
            output.append(begun | finished)

        add(self.THOUGHT | {"encrypted_content": None}, self.THOUGHT)
        if reply.pieces:
            content = [{"type": "output_text", "text": "".join(reply.pieces), "annotations": []}]
            message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "in_progress", "content": []}
            add(message, {"status": "completed", "content": content}, "output_text.delta", reply.pieces)
        for name, arguments in reply.calls:
            number = next(model_server.ids)
            call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}", "name": name}
            pieces = [arguments[:5], arguments[5:]]
            add(call | {"arguments": ""}, {"arguments": arguments}, "function_call_arguments.delta", pieces)
        usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
        usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 60}}
        end = {"status": "completed", "output": output, "usage": usage}
        if "filtered" in reply.flags:
            end |= {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}
        events.append((end["status"], {"response": response | end}))
        return [
            sse({"type": f"response.{kind}", "sequence_number": number, **event}, f"response.{kind}")
            for number, (kind, event) in enumerate(events)
        ]
