"""A site that shows the widget, and the widget as a visitor uses it."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest

SECRET = "s3cret-of-the-site-0123456789abcdef"
STYLES = "button, svg, iframe, agentplatform-widget { display: none !important; } * { color: teal; font-size: 30px; }"


def identity(sub="42", secret=SECRET, seconds=300, **claims):
    claims = {"sub": sub, "exp": int(time.time()) + seconds, **claims}
    return jwt.encode(claims, jwt.Key.load(secret, "HS256"), "HS256")


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        head = f'<!doctype html><meta name="viewport" content="width=device-width"><style>{STYLES}</style>'
        self.wfile.write(f"{head}<h1>Shop</h1>{self.server.tag}".encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    """Every page of it holds its `tag`, among styles that would break a widget. To a browser it is another site."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.url, server.tag = f"http://localhost:{server.server_port}", ""
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class WidgetFrame:
    def __init__(self, page):
        self.page, self.frame = page, page.frame_locator("iframe")
        self.log = self.frame.get_by_role("log")
        self.field = self.frame.locator("textarea")
        self.replies = self.log.locator(".parts")

    def open(self, label="Open chat"):
        self.page.get_by_role("button", name=label).click()
        self.log.get_by_role("heading").first.wait_for()
        return self

    def send(self, text):
        self.field.fill(text)
        self.frame.locator(".send").click()
