import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest

from agentplatform.examples import invoices
from builder.caller import Caller
from tests.tools.site import Site

TRIP = {"amount": 19.99, "currency": "GBP", "email": "ada@example.com", "trip_details": "Leeds & back"}


class Stripe(BaseHTTPRequestHandler):
    """Takes forms, and answers a repeated Idempotency-Key with its first answer."""

    def do_POST(self):
        stripe, key = self.server, self.headers["Idempotency-Key"]
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.headers["Authorization"] != f"Bearer {stripe.key}":
            return self.answer(401, {"error": {"message": f"Invalid API Key: {self.headers['Authorization']}"}})
        if stripe.made.setdefault(key, (self.path, form)) != (self.path, form):
            return self.answer(400, {"error": {"type": "idempotency_error"}})
        if self.path in stripe.answers_to_lose:
            return stripe.answers_to_lose.remove(self.path)
        invoice = {"status": "open", "hosted_invoice_url": "https://pay.example/i", "number": "A-0001"}
        return self.answer(200, {"id": f"id{list(stripe.made).index(key)}", **invoice})

    def answer(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def stripe(point):
    with ThreadingHTTPServer(("127.0.0.1", 0), Stripe) as server:
        server.key, server.made, server.answers_to_lose = Site.KEY, {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        point(invoices, f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_an_invoice_is_made_with_its_item_in_cents(use, stripe, store_secret):
    store_secret("STRIPE_API_KEY")
    result = use("CreateInvoice", **TRIP)
    assert (result["url"], result["number"], "sample" in result) == ("https://pay.example/i", "A-0001", False)
    whose = {"customer": "id0", "currency": "gbp"}
    assert list(stripe.made.values()) == [
        ("/customers", {"email": "ada@example.com"}),
        ("/invoices", whose | {"collection_method": "send_invoice", "days_until_due": "7"}),
        ("/invoiceitems", whose | {"invoice": "id1", "amount": "1999", "description": "Leeds & back"}),
        ("/invoices/id1/finalize", {}),
    ]


@pytest.mark.parametrize("path", ["/invoiceitems", "/invoices/id1/finalize"])
def test_a_lost_answer_makes_nothing_twice_but_a_new_call_is_a_new_invoice(use, stripe, store_secret, path):
    store_secret("STRIPE_API_KEY")
    stripe.answers_to_lose.append(path)
    assert use("CreateInvoice", **TRIP)["status"] == "open"
    assert (len(stripe.made), stripe.answers_to_lose) == (4, [])
    use("CreateInvoice", **TRIP)
    assert len(stripe.made) == 8


def test_a_refused_key_is_a_failure_that_does_not_show_it(use, stripe, store_secret):
    store_secret("STRIPE_API_KEY")
    stripe.key = "another"
    result = use("CreateInvoice", **TRIP)
    assert result.startswith("failed") and "Invalid API Key" in result and Site.KEY not in result


def test_neither_the_environment_nor_another_workspace_lends_a_key(use, stripe, store_secret, elsewhere, monkeypatch):
    monkeypatch.setenv("STRIPE_API_KEY", Site.KEY)
    store_secret("STRIPE_API_KEY", Caller.terminal(elsewhere.pk))
    assert "no invoice was made" in use("CreateInvoice", **TRIP)["sample"]
    assert stripe.made == {}


def test_what_cannot_be_invoiced_is_refused(use):
    for change, cause in [({"amount": 1.005}, "two decimals"), ({"amount": 0}, "amount"), ({"email": "ada"}, "email")]:
        result = use("CreateInvoice", **TRIP | change)
        assert result.startswith("failed") and cause in result
