"""The whole server dies, again and again."""

import os
import random
import signal
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from benchmarks.drills.audit import Report, audit
from benchmarks.drills.site import SHOP_SECONDS, Site, wait_until
from benchmarks.drills.users import User
from benchmarks.harness import HERE
from tests.support.servers import free_port

NEW_USERS, MOST_USERS = 4, 32
"""For each start of the server, since those whom a kill interrupted are waiting for their turns' leases to lapse."""
MOST_CALLS = 12
"""A kill comes up to this many tool calls after a start. By the clock, a slow machine would never get to any."""


def crashes(options: Namespace) -> Report:
    """Kill all of the server's processes at random moments, --kills times."""
    chance, port, in_chat = random.Random(options.seed), free_port(), 0
    arguments = ["serve", f"--port={port}", f"--workers={options.workers}"]
    command = [sys.executable, "-m", "benchmarks.drills.starter", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        Site(options.seed, DATABASE_URL=options.database_url) as site,
        subprocess.Popen(command, env=site.node.env, cwd=HERE.parent, **pipes) as starter,
    ):
        site.connect(f"http://127.0.0.1:{port}")
        for _ in range(options.kills):
            with serving(starter, site):
                calls = len(site.shop.requests) + chance.randint(0, MOST_CALLS)
                for _ in range(min(NEW_USERS, MOST_USERS - site.chatting)):
                    User(site).start()
                wait_until(lambda calls=calls: len(site.shop.requests) >= calls or not site.chatting)
                time.sleep(chance.uniform(0, 3 * SHOP_SECONDS))
                in_chat += any(each.number and not each.answer for user in site.users for each in user.messages)
        with serving(starter, site):
            site.await_users()
            return Report({"kills": options.kills, "kills with a message open": in_chat}) | audit(site)


@contextmanager
def serving(starter: subprocess.Popen[str], site: Site) -> Iterator[None]:
    """The server and all of its processes, from their first answer until they are killed."""

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return site.apis[0].get("/conversations/0/turns/0/events/").status_code == 404
        return False

    print(file=starter.stdin, flush=True)
    group = int(starter.stdout.readline())
    try:
        if not wait_until(answers):
            sys.exit("The server did not start.")
        site.up.set()
        yield
    finally:
        site.up.clear()
        os.killpg(group, signal.SIGKILL)
