"""Somebody's web service on loopback, and short ways to give an agent tools and to call them."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl

DROP = object()
"""In place of an answer: close the connection."""
HIDDEN = "••••••••"
TOKEN = "tok/en+0123456789=é-0123456789-0123456789"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(method=self.command, path=path, headers=self.headers, body=body)
        request.query, request.port = parse_qsl(query, keep_blank_values=True), self.client_address[1]
        self.server.requests.append(request)
        if (answer := self.server.answer(request)) is DROP:
            self.close_connection = True
            return
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        if not isinstance(body, bytes):
            headers, body = {"Content-Type": "application/json"} | headers, json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *arguments):
        pass


class Shop(ThreadingHTTPServer):
    """`answer` takes a request. It gives JSON data, bytes, DROP, or a status, headers and one of the first two."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}", []
        self.answer, self.closed = lambda request: {"ok": True}, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def hang(self, request=None):
        self.closed.wait()
        return DROP


def takes(*texts, **others):
    """A schema that requires these texts, and allows the others."""
    return {"properties": {name: {"type": "string"} for name in texts} | others, "required": list(texts)}


def script(*calls):
    return "".join(f"[[call {name} {json.dumps(arguments)}]]" for name, arguments in calls) + "[[results]]"


def uses(turn):
    return [(part["status"], part["result"]) for part in turn["messages"] if part["type"] == "tool"]


def call_all(chat, *calls, **body):
    """The status and result of each call, all made in one reply. The model must have got each result."""
    turn = chat.say(script(*calls), **body)
    assert turn["status"] == "completed" and len(uses(turn)) == len(calls)
    assert all(result.strip() in turn["text"] for _, result in uses(turn))
    return uses(turn)


def call(chat, tool, /, **arguments):
    return call_all(chat, (tool, arguments))[0]


def shown_to(model):
    """The tools in the model's last request, by name."""
    return {each["function"]["name"]: each["function"] for each in model.requests()[-1].get("tools", [])}
