"""A shop on loopback that an agent's tools act on. It keeps every request that arrives."""

import json
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

PARAMETERS = {
    "type": "object",
    "properties": {"order": {"type": "string"}, "amount": {"title": "Amount in euros"}},
    "required": ["order"],
}


def call(order="A-1", tool="refund", **arguments):
    """What makes the scripted model call a tool, and then answer with its result."""
    return f"[[call {tool} {json.dumps({'order': order, **arguments})}]] [[results]]"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        shop, sent = self.server, self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
        if len(sent) < size or (self.command == "POST" and not sent):  # The sender died half way.
            return
        body, tool, key = json.loads(sent or "{}"), urlsplit(self.path).path[1:], self.headers["Idempotency-Key"]
        shop.requests.append(SimpleNamespace(tool=tool, key=key, body=body, headers=self.headers))
        answer = next(shop.plans[body.get("order")], 200)
        time.sleep(shop.seconds)
        if answer == "hold":
            shop.released.wait()
        if answer != "drop":
            with suppress(ConnectionError):
                self.send_response(200 if answer == "hold" else answer)
                self.end_headers()
                self.wfile.write(f"receipt for {body.get('order')}".encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Shop(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, seconds=0):
        """It takes `seconds` to answer."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.seconds, self.requests, self.released = seconds, [], threading.Event()
        self.plans = defaultdict(lambda: iter(()))
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that was killed."""

    def tool(self, name="refund", method="POST", **keys):
        """An entry for an agent file's `tools`."""
        http = {"method": method, "url": f"http://127.0.0.1:{self.server_port}/{name}"}
        return {"name": name, "description": "Acts on an order.", "parameters": PARAMETERS, "http": http, **keys}

    def plan(self, order, *answers):
        """How the next requests for an order end: with a status, "drop", or "hold" until `released` is set."""
        self.plans[order] = iter(answers)

    @property
    def orders(self):
        return [request.body.get("order") for request in self.requests]
