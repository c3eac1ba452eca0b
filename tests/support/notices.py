"""A real mail server and a real webhook, on loopback."""

import email
import email.policy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

from agentplatform import mail
from runtime.models import Recipient
from runtime.notices import Event, delivery
from tests.support.servers import free_port


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def mailbox(settings):
    """The messages that the installation's mail server has taken."""
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=free_port())
    controller.start()
    mailbox.url = f"smtp://127.0.0.1:{controller.port}"
    settings.MAILERS = mail.mailers(mailbox.url)
    yield mailbox
    controller.stop()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
        self.server.is_open.wait(30)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def webhook():
    """It keeps the body and headers of its `requests`, and answers with its `statuses`, then with 204."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.statuses, server.is_open = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/hook/t0ken"
        server.is_open.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_open.set()
        server.shutdown()


@pytest.fixture
def tell(operator):
    """Add a recipient of these events, or of all."""

    def tell(address, *events):
        recipient = Recipient(address=address, events=events or Event.values)
        recipient.prepare(operator)
        recipient.secret = recipient.store(operator)
        return recipient

    return tell


def deliver():
    """Do the worker's part."""
    for recipient in Recipient.objects.all():
        delivery.deliver_to(recipient.pk)
