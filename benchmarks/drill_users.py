"""The drill's users. Each keeps its own note of what the server acknowledged."""

import random
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from tests.support.clients import Api, events_of
from tests.support.shop import Shop, call

MESSAGES = 3


def agent_file(shop: Shop) -> dict[str, Any]:
    tools = [
        shop.tool("look_up", "GET"),
        shop.tool("refund", approval="staff", approval_if="amount > 50"),
        shop.tool("cancel", approval="user"),
        shop.tool("charge", approval="none", idempotent=True),
    ]
    return {"name": "drill", "tools": tools}


@dataclass
class Message:
    text: str
    number: int | None = None
    """Set when the server acknowledges it. From then on it is never sent again."""
    answer: dict[str, Any] | None = None


class User(threading.Thread):
    """Has one conversation, and is patient: what breaks off is picked up again."""

    def __init__(self, name: str, seed: int, api: Api, up: threading.Event) -> None:
        super().__init__(name=name, daemon=True)
        self.chance, self.api, self.up = random.Random(f"{seed} {name}"), api, up
        self.messages = [Message(self.script(f"{name}-{number}")) for number in range(MESSAGES)]
        self.conversation, self.is_done = "", False
        self.decisions: dict[str, str] = {}
        """By order."""

    def script(self, name: str) -> str:
        """One or two rounds of one or two calls. Every call has an order of its own."""
        chance, tools = self.chance, ["look_up", "refund", "refund", "cancel", "charge"]
        rounds = [
            " ".join(
                call(f"{name}-{round_}{at}", chance.choice(tools), amount=chance.randint(1, 100))
                for at in range(chance.randint(1, 2))
            )
            for round_ in "ab"[: chance.randint(1, 2)]
        ]
        return f"{' [[then]] '.join(rounds)} [[words 20]] [[delay 3]]"

    def run(self) -> None:
        with self.api:
            self.conversation = self.patiently(lambda: self.api.start("drill", user=self.name).id)
            for message in self.messages:
                turn = self.patiently(self.send, message)
                while turn["approvals"]:
                    turn = self.patiently(self.decide, message, turn["approvals"][0])
                message.answer = turn
        self.is_done = True

    def patiently[T](self, attempt: Callable[..., T], *arguments: Any) -> T:
        while True:
            self.up.wait()
            with suppress(httpx.TransportError):
                return attempt(*arguments)

    def send(self, message: Message) -> dict[str, Any]:
        if message.number is not None:
            return self.follow(message)
        path, body = f"/conversations/{self.conversation}/messages/", {"text": message.text, "stream": True}
        with self.api.stream("POST", path, json=body, headers={"Idempotency-Key": message.text}) as response:
            message.number = int(response.raise_for_status().headers["X-Turn-Number"])
            return last_turn(response)

    def decide(self, message: Message, approval: dict[str, Any]) -> dict[str, Any]:
        order = approval["arguments"]["order"]
        if order not in self.decisions:
            self.decisions[order] = self.chance.choice(["approve", "approve", "reject"])
        body = {"decision": self.decisions[order], "stream": True}
        with self.api.stream("POST", f"/approvals/{approval['id']}/", json=body) as response:
            return self.follow(message) if response.status_code == 409 else last_turn(response)

    def follow(self, message: Message) -> dict[str, Any]:
        with self.api.stream("GET", f"/conversations/{self.conversation}/turns/{message.number}/events/") as response:
            return last_turn(response)


def last_turn(response: httpx.Response) -> dict[str, Any]:
    return list(events_of(response))[-1]["turn"]
