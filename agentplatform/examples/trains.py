"""An invented railway. It stands for a service of your own that an agent reaches as an HTTP tool.

It keeps nothing: a train's id gives its fare, and a booking's Idempotency-Key gives its reference.
"""

import hashlib
import zlib
from collections.abc import Callable
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

import msgspec
from anyascii import anyascii
from msgspec import Meta, Struct

from agentplatform.examples import dates
from agentplatform.examples.services import sample

PORT = 8642
MOST_BYTES = 10_000
INVENTED = sample("this railway is invented, and its tickets are not real") | {"currency": "GBP"}
Station = Annotated[str, Meta(pattern=r"[A-Za-z]", max_length=100)]
TrainId = Annotated[str, Meta(pattern=r"^[A-Z]{1,3}-[A-Z]{1,3}-\d{8}-\d{4}$")]


class Search(Struct):
    origin: Station
    destination: Station
    outbound_time: str
    return_time: str


class Booking(Struct):
    train_ids: Annotated[list[TrainId], Meta(min_length=1, max_length=10)]


def search(query: Search) -> dict[str, Any]:
    out, back = moment(query.outbound_time), moment(query.return_time)
    if back <= out:
        raise ValueError("return_time must be after outbound_time")
    return {
        "outbound": trains_near(out, query.origin, query.destination),
        "return": trains_near(back, query.destination, query.origin),
    }


def book(booking: Booking, key: str) -> dict[str, Any]:
    if not key:
        raise ValueError("A booking needs the header Idempotency-Key")
    reference = f"BR-{hashlib.sha256(key.encode()).hexdigest()[:8].upper()}"
    total = sum(map(fare_of, booking.train_ids))
    return {"status": "confirmed", "reference": reference, "train_ids": booking.train_ids, "total": total}


def moment(text: str) -> datetime:
    """Local time, whatever zone it names."""
    time, today = datetime.fromisoformat(text).replace(tzinfo=None), dates.today()
    if not 0 <= (time.date() - today).days <= 2 * dates.MOST_DAYS:
        raise ValueError(f"Trains are on sale for two years from today, {today}")
    return time


def trains_near(time: datetime, origin: str, destination: str) -> list[dict[str, Any]]:
    route, trains = [code_of(origin), code_of(destination)], []
    duration = timedelta(minutes=60 + zlib.crc32("".join(sorted(route)).encode()) % 120)
    for minutes in (-30, 0, 30):
        departure = time + timedelta(minutes=minutes)
        train = "-".join([*route, f"{departure:%Y%m%d-%H%M}"])
        times = {"departs": f"{departure:%Y-%m-%d %H:%M}", "arrives": f"{departure + duration:%Y-%m-%d %H:%M}"}
        trains.append({"id": train, "from": origin, "to": destination, **times, "price": fare_of(train)})
    return trains


def code_of(station: str) -> str:
    return "".join(filter(str.isalpha, anyascii(station)))[:3].upper()


def fare_of(train: str) -> int:
    return 30 + zlib.crc32(train.encode()) % 50


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.answer("/api/search", lambda: search(msgspec.convert(query, Search)))

    def do_POST(self) -> None:
        key = self.headers.get("Idempotency-Key", "")
        self.answer("/api/book", lambda: book(msgspec.json.decode(self.body(), type=Booking), key))

    def body(self) -> bytes:
        if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= MOST_BYTES:
            raise ValueError(f"The body may be at most {MOST_BYTES:,} bytes")
        return self.rfile.read(length)

    def answer(self, path: str, work: Callable[[], dict[str, Any]]) -> None:
        if urlsplit(self.path).path != path:
            self.send_error(404)
            return
        try:
            status, content = 200, INVENTED | work()
        except (ValueError, msgspec.DecodeError) as error:
            status, content = 400, {"error": str(error)}
        body = msgspec.json.encode(content)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def server(port: int) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", port), Handler)
