"""Clients ask for long answers, and stop reading."""

import http.client
import json
import socket
import time
from argparse import Namespace

from benchmarks.drills.audit import Report, audit
from benchmarks.drills.site import LEASE_SECONDS, Site, megabytes, processes, wait_until
from benchmarks.drills.users import Message, User

READERS = 20
LONG_REPLY = " ".join(["x" * 1_000] * 390)
DROPPED_WITHIN_SECONDS = 75


def stop_reading(options: Namespace) -> Report:
    """Clients stop reading long streams. Half go on later, and the server must let go of the others."""
    with Site(options.seed) as site:
        site.serve()
        before, readers = megabytes(site.node), [Reader(site) for _ in range(READERS)]
        began, late, gone = time.monotonic(), readers[::2], readers[1::2]
        with site.crowd(4):
            time.sleep(LEASE_SECONDS + 2)
        held_up = site.count("runtime_turn WHERE finished_at IS NULL")
        activity = {"clients that stopped reading": READERS, "MB before": before, "MB meanwhile": megabytes(site.node)}
        for reader in late:
            reader.read_on()
        ports = {reader.port for reader in gone}
        wait_until(lambda: not connected(site, ports), began + DROPPED_WITHIN_SECONDS - time.monotonic(), pause=0.5)
        activity["seconds until the silent were dropped"] = round(time.monotonic() - began)
        damage = {"turns held up by their reader": held_up, "silent connections kept": connected(site, ports)}
        for reader in gone:
            reader.pick_up()
        return Report(activity, damage) | audit(site)


class Reader(User):
    """Reads the headers, and then nothing."""

    def __init__(self, site: Site) -> None:
        super().__init__(site, messages=0)
        self.conversation, reply = self.patiently(self.begin), f"{self.name} {LONG_REPLY}"
        self.messages = [message := Message(f"[[delay 5]] [[say {reply}]]", reply, self.conversation)]
        self.client = http.client.HTTPConnection("127.0.0.1", site.node.port)
        self.client.sock = narrow = socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4_096)
        narrow.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1_400)  # Or loopback's buffers would hold it all.
        narrow.settimeout(60)
        narrow.connect(("127.0.0.1", site.node.port))
        site.callback(self.client.close)
        path, body = f"/api/v1/conversations/{self.conversation}/messages/", {"text": message.text, "stream": True}
        self.client.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {site.key}"})
        self.response, self.port = self.client.getresponse(), narrow.getsockname()[1]
        message.number = int(self.response.headers["X-Turn-Number"])

    def read_on(self) -> None:
        events = [json.loads(line[5:]) for line in self.response if line.startswith(b"data:")]
        self.messages[0].answer, self.is_done = self.messages[0].take(events), True

    def pick_up(self) -> None:
        self.messages[0].answer, self.is_done = self.patiently(self.follow, self.messages[0]), True


def connected(site: Site, ports: set[int]) -> int:
    return sum(bool(each.raddr) and each.raddr.port in ports for each in processes(site.node)[0].net_connections())
