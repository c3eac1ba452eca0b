"""What the model hears of an HTTP tool, and how often a request is sent."""

import threading

from builder import limits
from tests.own_tools.shop import DROP, Shop, call, call_all, takes


def test_each_kind_of_answer_becomes_a_result(with_tools, shop):
    answers = {
        "empty": (204, {}, b""),
        "latin": (200, {"Content-Type": "text/plain; charset=iso-8859-1"}, "café".encode("latin-1")),
        "bom": (200, {"Content-Type": "text/plain"}, "café".encode("utf-16")),
        "odd": (200, {"Content-Type": "text/plain; charset=nonsense"}, "café".encode()),
        "missing": (404, {}, {"error": "No such order"}),
        "down": (500, {}, b"Oops"),
        "long": (200, {}, b"x" * (limits.TOOL_RESULT_CHARACTERS + 5)),
    }
    shop.answer = lambda request: answers[request.path[1:]]
    chat = with_tools({"name": "get", "parameters": takes("page"), "http": shop.url + "/{page}"})
    assert call_all(chat, *(("get", {"page": page}) for page in answers)) == [
        ("done", "Done (HTTP status 204)."),
        *[("done", "café")] * 3,
        ("failed", 'Error: The server answered with HTTP status 404. {"error": "No such order"}'),
        ("failed", "Error: The server answered with HTTP status 500. Oops"),
        ("done", "x" * limits.TOOL_RESULT_CHARACTERS + "\n[Cut: 5 more characters.]"),
    ]


def test_parallel_calls_run_at_once(with_tools, shop):
    all_there = threading.Barrier(4, timeout=10)
    shop.answer = lambda request: all_there.wait()
    chat = with_tools(
        {"name": "read", "http": shop.url}, {"name": "write", "http": {"method": "POST", "url": shop.url}}
    )
    results = call_all(chat, *[("read", {}), ("write", {})] * 2)
    assert sorted(results) == [("done", str(place)) for place in range(4)]


def test_each_tool_has_its_own_timeout(with_tools, shop):
    shop.answer = lambda request: shop.hang() if request.path == "/hang" else "fine"
    chat = with_tools(
        {"name": "read", "http": shop.url + "/hang", "timeout_ms": 100},
        {"name": "write", "http": {"method": "POST", "url": shop.url + "/hang"}, "timeout_ms": 200},
        {"name": "quick", "http": shop.url},
    )
    read, write, quick = call_all(chat, ("read", {}), ("write", {}), ("quick", {}))
    assert (read, quick) == (("failed", "Error: The tool did not answer within 0.1 s."), ("done", '"fine"'))
    assert write[0] == "unknown" and "within 0.2 s. The outcome is unknown" in write[1]


def test_a_side_effect_is_never_sent_twice_on_a_dropped_connection(with_tools, shop):
    methods = ["POST", "PUT", "PATCH", "DELETE", "GET"]
    writes = [{"name": each, "http": {"method": each, "url": shop.url}, "read_only": False} for each in methods]
    chat = with_tools({"name": "read", "http": shop.url}, *writes)
    call(chat, "read")  # Leaves a kept connection, on which an HTTP client would repeat a request.
    shop.answer = lambda request: DROP
    assert [call(chat, each)[0] for each in methods] == ["unknown"] * 5
    status, result = call(chat, "POST")
    assert status == "failed" and "Staff must check" in result
    assert [request.method for request in shop.requests[1:]] == methods


def test_an_idempotent_call_is_sent_again_with_the_same_key(with_tools, shop):
    shop.answer = lambda request: DROP if len(shop.requests) == 1 else "paid"
    chat = with_tools({"name": "pay", "http": {"method": "POST", "url": shop.url}, "idempotent": True})
    assert [call(chat, "pay"), call(chat, "pay")] == [("done", '"paid"')] * 2
    first, repeat, other = (request.headers["Idempotency-Key"] for request in shop.requests)
    assert first == repeat != other


def test_only_what_may_have_happened_is_unknown(with_tools, shop):
    shop.answer = lambda request: (int(request.path[1:]), {}, b"")
    post = {"name": "post", "parameters": takes("status"), "http": {"method": "POST", "url": shop.url + "/{status}"}}
    with Shop() as gone:
        closed = {"name": "closed", "http": {"method": "POST", "url": gone.url}}
    chat = with_tools(post, closed)
    table = {"201": "done", "303": "done", "302": "unknown", "409": "failed", "502": "unknown", "503": "failed"}
    assert [status for status, _ in call_all(chat, *(("post", {"status": each}) for each in table))] == [
        *table.values()
    ]
    assert call(chat, "closed") == ("failed", f"Error: {gone.url} cannot be reached: no connection.")


def test_reads_share_a_connection_but_no_cookies(with_tools, shop):
    shop.answer = lambda request: (200, {"Set-Cookie": "session=ann"}, b"hello")
    chat = with_tools({"name": "read", "http": shop.url})
    assert [call(chat, "read"), call(chat, "read")] == [("done", "hello")] * 2
    first, second = shop.requests
    assert first.port == second.port and "Cookie" not in second.headers
