"""A model on loopback that plays several parts. The first word of the system prompt says who is asking."""

import itertools
import json

from builder.models import Connection


def use(tool, **arguments):
    return [(tool, arguments)]


def to(name):
    return use("transfer_to_agent", name=name)


class Cast:
    """Strict: a request out of turn is refused, and the fixture fails on a line that nobody asked for."""

    def __init__(self):
        self.lines, self.requests, self.ids = [], [], itertools.count()

    def connect(self, caller, url):
        connection = Connection(name="main", provider="openai-compatible", base_url=f"{url}/v1", model="cast")
        connection.prepare(caller, "")
        connection.store(caller)

    def script(self, *lines):
        """Each line is a part and its reply: a text, a list of calls, or an HTTP status."""
        self.lines += lines

    def offered(self, at):
        """The tools of that request, each with its parameters."""
        return {each["function"]["name"]: each["function"]["parameters"] for each in self.requests[at].get("tools", [])}

    def targets(self, at):
        return self.offered(at)["transfer_to_agent"]["properties"]["name"]["enum"]

    def last_message(self, at=-1):
        return self.requests[at]["messages"][-1]["content"]

    def reply(self, body):
        self.requests.append(body)
        part = body["messages"][0]["content"].split()[0]
        if not self.lines or self.lines[0][0] != part:
            return 400, {"error": {"message": f"{part} spoke out of turn"}}
        if isinstance(line := self.lines.pop(0)[1], int):
            return line, {"error": {"message": "scripted"}}
        delta = {"content": line} if isinstance(line, str) else {"tool_calls": list(map(self.call, line))}
        usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
        return 200, {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}], "usage": usage}

    def call(self, asked):
        number, function = next(self.ids), {"name": asked[0], "arguments": json.dumps(asked[1])}
        return {"index": number, "id": f"call_{number}", "type": "function", "function": function}

    async def __call__(self, scope, receive, send):
        body, event = b"", {"more_body": True}
        while event.get("more_body"):
            body += (event := await receive())["body"]
        status, answer = self.reply(json.loads(body))
        text = f"data: {json.dumps(answer)}\n\ndata: [DONE]\n\n" if status == 200 else json.dumps(answer)
        kind = b"text/event-stream" if status == 200 else b"application/json"
        await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", kind)]})
        await send({"type": "http.response.body", "body": text.encode()})
