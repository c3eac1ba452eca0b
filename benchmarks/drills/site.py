"""What a drill acts on: the platform's nodes, a model, a shop, and the users who chat meanwhile."""

import itertools
import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

import psutil

from benchmarks.drills.users import Message, User
from benchmarks.harness import HERE, fresh_installation
from tests.support.clients import Api
from tests.support.servers import Installation
from tests.support.services import Postgres, Redis, Service, is_listening
from tests.support.shop import Shop

SHOP_SECONDS = 0.1
LEASE_SECONDS = 15
PATIENCE_SECONDS = 60


class Model(Service):
    def command(self) -> list[str]:
        return [sys.executable, str(HERE.parent / "tests/support/model_server.py"), f"--port={self.port}"]

    def answers(self) -> bool:
        return is_listening(self.port)


class Site(ExitStack):
    """One node on SQLite, or several on PostgreSQL and Redis."""

    def __init__(self, seed: int, nodes: int = 1, **variables: str) -> None:
        super().__init__()
        self.seed, self.size, self.variables = seed, nodes, variables
        self.numbers, self.up = itertools.count(1), threading.Event()
        self.users: list[User] = []
        self.other_messages: list[Message] = []
        """Those that a drill sends by itself."""

    def __enter__(self) -> Self:
        with ExitStack() as failing:
            failing.push(self)
            self.prepare()
            failing.pop_all()
        return self

    def prepare(self) -> None:
        self.model, self.shop = self.enter_context(Model()), self.enter_context(Shop(SHOP_SECONDS))
        if self.size > 1:
            self.postgres, self.redis = self.enter_context(Postgres()), self.enter_context(Redis())
            shared = {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}
            self.variables = shared | {"AGENTPLATFORM_SECRET_KEY": "shared by the drill's nodes"}
        self.nodes = [self.enter_context(fresh_installation(**self.variables)) for _ in range(self.size)]
        self.node, address = self.nodes[0], f"--base-url=http://127.0.0.1:{self.model.port}/v1"
        self.node.run("connection", "set", "main", "--provider=openai-compatible", address, "--model=scripted")
        self.node.run("apply", "-", stdin=json.dumps(self.agent_file()))
        self.key = self.node.run("key", "create", "--role=owner").stdout.strip()

    def agent_file(self, **keys: Any) -> dict[str, Any]:
        tools = [
            self.shop.tool("look_up", "GET"),
            self.shop.tool("refund", approval="staff", approval_if="amount > 50"),
            self.shop.tool("cancel", approval="user"),
            self.shop.tool("charge", approval="none", idempotent=True),
        ]
        return {"name": "drill", "tools": tools} | keys

    def serve(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Installation.serve, self.nodes))
        self.connect(*(node.url for node in self.nodes))
        self.up.set()

    def connect(self, *urls: str) -> None:
        self.apis = [self.enter_context(Api(url, self.key)) for url in urls]

    @contextmanager
    def crowd(self, size: int = 12, directives: str = "[[delay 20]]") -> Iterator[None]:
        """Keeps so many users chatting. It begins once they are busy, and ends once the last has finished."""
        leaving = threading.Event()

        def usher() -> None:
            while not leaving.wait(0.1):
                if self.chatting < size:
                    User(self, directives).start()

        (thread := threading.Thread(target=usher, daemon=True)).start()
        try:
            self.await_calls(2 * size)
            yield
        finally:
            leaving.set()
            thread.join()
        self.await_users()

    @property
    def chatting(self) -> int:
        return sum(user.is_alive() for user in self.users)

    def await_calls(self, more: int = 1) -> bool:
        """Returns while the shop is working on the last of them, which is the worst moment for a fault."""
        seen = len(self.shop.requests)
        return wait_until(lambda: sum(each.tool != "notice" for each in self.shop.requests[seen:]) >= more)

    def await_users(self) -> None:
        """Those who are left count as stuck once none has finished for `PATIENCE_SECONDS`."""
        while (left := self.chatting) and wait_until(lambda left=left: self.chatting < left):
            pass

    def subscribe(self) -> None:
        """Have the shop told of each approval that waits for staff."""
        recipient = {"address": f"http://127.0.0.1:{self.shop.server_port}/notice", "events": ["approval.requested"]}
        self.apis[0].post("/recipients/", json=recipient).raise_for_status()

    def deploys(self) -> bool:
        return self.apis[0].post("/apply/", json=self.agent_file(prompt=f"It is {time.time()}.")).is_success

    def is_healthy(self) -> bool:
        return self.apis[0].get(f"{self.node.url}/healthz").is_success

    def count(self, rows: str) -> int:
        return self.node.sql(f"SELECT count(*) FROM {rows}")[0][0]


def wait_until(condition: Callable[[], object], seconds: float = PATIENCE_SECONDS, pause: float = 0.02) -> bool:
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
    return bool(holds)


def processes(node: Installation) -> list[psutil.Process]:
    return [server := psutil.Process(node.process.pid), *server.children(recursive=True)]


def worker_of(node: Installation) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess):
        return next((each for each in processes(node) if "--child" in each.cmdline()), None)
    return None


def megabytes(node: Installation) -> int:
    """Resident memory. It counts shared pages twice, but does not depend on what else runs."""
    total = 0
    for process in processes(node):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return round(total / 2**20)
