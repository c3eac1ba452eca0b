"""Kills the server with SIGKILL at random moments of tool-using chats, and counts the damage.

    python -m benchmarks.drill [--kills 100] [--seed 1] [--workers 1] [--database-url URL]

The seed fixes the messages, the decisions and the moments of the kills. It exits with 1 if there is any damage.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx

from benchmarks.drill_users import User, agent_file
from benchmarks.harness import HERE, fresh_installation, scripted_model
from tests.support.clients import Api
from tests.support.servers import free_port
from tests.support.shop import Shop

NEW_USERS, MOST_USERS = 4, 32
"""For each start of the server, since those whom a kill interrupted are waiting for their turns' leases to lapse."""
MOST_CALLS = 12
"""A kill comes up to this many tool calls after a start. By the clock, a slow machine would never get to any."""
SHOP_SECONDS = 0.1
PATIENCE_SECONDS = 60
"""After the last start, the users who are left count as stuck once none has finished for this long."""


def drill(kills: int, seed: int, workers: int = 1, **variables: str) -> tuple[dict[str, int], dict[str, int]]:
    """What went on, and the damage."""
    chance, port, users, in_chat = random.Random(seed), free_port(), [], 0
    url, up = f"http://127.0.0.1:{port}", threading.Event()
    with scripted_model() as model, Shop(SHOP_SECONDS) as shop, fresh_installation(**variables) as installation:
        installation.run("connection", "set", "main", "--provider=openai-compatible", "--base-url", model, "--model=m")
        installation.run("apply", "-", stdin=json.dumps(agent_file(shop)))
        key = installation.run("key", "create").stdout.strip()
        command = [sys.executable, "-m", "benchmarks.drill_server", "serve", f"--port={port}", f"--workers={workers}"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with Api(url, key) as api, subprocess.Popen(command, env=installation.env, cwd=HERE.parent, **pipes) as starter:
            for life in range(kills):
                with serving(starter, api, up):
                    calls = len(shop.requests) + chance.randint(0, MOST_CALLS)
                    for number in range(min(NEW_USERS, MOST_USERS - chatting(users))):
                        users.append(User(f"{life}.{number}", seed, Api(url, key), up))
                        users[-1].start()
                    wait_until(lambda calls=calls: len(shop.requests) >= calls or not chatting(users))
                    time.sleep(chance.uniform(0, 3 * SHOP_SECONDS))
                    in_chat += any(each.number and not each.answer for user in users for each in user.messages)
            with serving(starter, api, up):
                restarted = time.monotonic()
                while (left := chatting(users)) and wait_until(lambda left=left: chatting(users) < left):
                    pass
                recovery = round(time.monotonic() - restarted)
                activity, damage = audit(api, users, shop)
    return {"kills": kills, "kills with a message open": in_chat, **activity, "seconds to finish": recovery}, damage


@contextmanager
def serving(starter: subprocess.Popen[str], api: Api, up: threading.Event) -> Iterator[None]:
    """The server and all of its processes, from their first answer until they are killed."""

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return api.get("/conversations/0/turns/0/events/").status_code == 404
        return False

    print(file=starter.stdin, flush=True)
    group = int(starter.stdout.readline())
    try:
        if not wait_until(answers):
            sys.exit("The server did not start.")
        up.set()
        yield
    finally:
        up.clear()
        os.killpg(group, signal.SIGKILL)


def chatting(users: list[User]) -> int:
    return sum(user.is_alive() for user in users)


def wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds


def everything(api: Api, path: str) -> Iterator[dict[str, Any]]:
    while path:
        page = api.get(path).raise_for_status().json()
        yield from page["results"]
        path = page["next"]


def audit(api: Api, users: list[User], shop: Shop) -> tuple[dict[str, int], dict[str, int]]:
    """Compares what the users were told, what the shop received, and what the server has stored."""
    turns = {
        each["id"]: list(everything(api, f"/conversations/{each['id']}/turns/"))
        for each in everything(api, "/conversations/")
    }
    stored = {(turn["conversation"], turn["number"]): turn for listed in turns.values() for turn in listed}
    acknowledged = [
        (message, stored.get((user.conversation, message.number)))
        for user in users
        for message in user.messages
        if message.number is not None
    ]
    taken = Counter(turn["input"] for turn in stored.values() if turn["number"])
    stuck = {name for (name, _), turn in stored.items() if turn["status"] != "completed"}
    stuck |= {user.conversation or user.name for user in users if not user.is_done}

    writes, received = [request for request in shop.requests if request.tool != "look_up"], defaultdict(list)
    for request in writes:
        received[request.body["order"]].append(request)
    # A charge is idempotent, so the shop makes it once for each key.
    made = {order: len({r.key for r in rs}) if rs[0].tool == "charge" else len(rs) for order, rs in received.items()}
    guarded = {r.body["order"] for r in writes if r.tool == "cancel" or (r.tool == "refund" and r.body["amount"] > 50)}
    decisions = {order: decision for user in users for order, decision in user.decisions.items()}
    approved = {order for order, decision in decisions.items() if decision == "approve"}
    effects = list(everything(api, "/side-effects/"))
    done, unknown = ({e["arguments"]["order"] for e in effects if e["status"] == each} for each in ("done", "unknown"))

    activity = {
        "conversations": len(turns),
        "messages acknowledged": len(acknowledged),
        "approvals decided": len(decisions),
        "side effects received": len(received),
        "idempotent ones sent again": sum(len(each) > made[order] for order, each in received.items()),
        "unknown outcomes shown to staff": len(unknown),
        "of which the shop had received": len(unknown & received.keys()),
    }
    damage = {
        "acknowledged messages lost": sum(not turn or turn["input"] != each.text for each, turn in acknowledged),
        "side effects repeated": sum(times > 1 for times in made.values()),
        "conversations stuck": len(stuck),
        "messages taken twice": sum(times > 1 for times in taken.values()),
        "answers changed after delivery": sum(bool(each.answer) and each.answer != turn for each, turn in acknowledged),
        "side effects without approval": len(guarded - approved),
        "approved calls dropped": len(approved - done - unknown),
        "side effects recorded wrongly": len((received.keys() - unknown) ^ done),
    }
    return activity, damage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--database-url", default="", help="an empty database; default: SQLite")
    options = parser.parse_args()
    activity, damage = drill(options.kills, options.seed, options.workers, DATABASE_URL=options.database_url)
    for figures in (activity, damage):
        print("".join(f"{name:<34}{value:>6}\n" for name, value in figures.items()))
    sys.exit(any(damage.values()))


if __name__ == "__main__":
    main()
