"""The drills' users. Each keeps its own note of what the server acknowledged."""

import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx

from tests.support.clients import events_of
from tests.support.shop import call
lazy from benchmarks.drills.site import Site

MESSAGES = 3
RETRY_SECONDS = 0.2


@dataclass
class Message:
    text: str
    reply: str
    """What the model answers, which differs for each message."""
    conversation: str = ""
    number: int | None = None
    """Set when the server acknowledges it. From then on it is never sent again."""
    answer: dict[str, Any] | None = None
    streamed: str | None = None
    """The pieces of the answer's stream, joined."""

    @classmethod
    def named(cls, name: str, directives: str = "", words: int = 20) -> Message:
        reply = " ".join([name, *(f"w{number}" for number in range(1, words))])
        return cls(f"{directives} [[say {reply}]]".strip(), reply)

    def take(self, events: list[dict[str, Any]]) -> dict[str, Any]:
        """The turn that a stream ends with."""
        if not events or events[-1]["type"] != "done":
            raise BrokenOff
        self.streamed = "".join(event["text"] for event in events if event["type"] == "delta")
        return events[-1]["turn"]


class BrokenOff(Exception):
    """A 503, or a stream that ended before its turn did."""


class User(threading.Thread):
    """Has one conversation, and is patient: what breaks off is picked up again. Each request goes to any node."""

    def __init__(self, site: Site, directives: str = "[[delay 3]]", messages: int = MESSAGES) -> None:
        super().__init__(name=f"u{next(site.numbers)}", daemon=True)
        self.site, self.chance = site, random.Random(f"{site.seed} {self.name}")
        names = [f"{self.name}-{number}" for number in range(messages)]
        self.messages = [Message.named(name, f"{self.calls(name)} {directives}") for name in names]
        self.conversation, self.is_done, self.refusals = "", False, 0
        self.decisions: dict[str, str] = {}
        """By order."""
        site.users.append(self)

    def calls(self, name: str) -> str:
        """One or two rounds of one or two calls. Every call has an order of its own."""
        chance, tools = self.chance, ["look_up", "refund", "refund", "cancel", "charge"]
        return " [[then]] ".join(
            " ".join(
                call(f"{name}-{round_}{at}", chance.choice(tools), amount=chance.randint(1, 100))
                for at in range(chance.randint(1, 2))
            )
            for round_ in "ab"[: chance.randint(1, 2)]
        )

    def run(self) -> None:
        self.conversation = self.patiently(self.begin)
        for message in self.messages:
            message.conversation = self.conversation
            turn = self.patiently(self.send, message)
            while turn["approvals"]:
                turn = self.patiently(self.decide, message, turn["approvals"][0])
            message.answer = turn
        self.is_done = True

    def patiently[T](self, attempt: Callable[..., T], *arguments: Any) -> T:
        while True:
            self.site.up.wait()
            self.api = random.choice(self.site.apis)
            try:
                return attempt(*arguments)
            except httpx.TransportError, BrokenOff:
                time.sleep(RETRY_SECONDS)

    def accepted(self, response: httpx.Response) -> httpx.Response:
        if response.status_code == 503:
            self.refusals += 1
            raise BrokenOff
        return response.raise_for_status()

    def begin(self) -> str:
        return self.accepted(self.api.post("/agents/drill/conversations/", json={"user": self.name})).json()["id"]

    def send(self, message: Message) -> dict[str, Any]:
        if message.number is not None:
            return self.follow(message)
        path, body = f"/conversations/{self.conversation}/messages/", {"text": message.text, "stream": True}
        with self.api.stream("POST", path, json=body, headers={"Idempotency-Key": message.text}) as response:
            message.number = int(self.accepted(response).headers["X-Turn-Number"])
            return self.read(response, message)

    def decide(self, message: Message, approval: dict[str, Any]) -> dict[str, Any]:
        order = approval["arguments"]["order"]
        if order not in self.decisions:
            self.decisions[order] = self.chance.choice(["approve", "approve", "reject"])
        body = {"decision": self.decisions[order], "stream": True}
        with self.api.stream("POST", f"/approvals/{approval['id']}/", json=body) as response:
            return self.follow(message) if response.status_code == 409 else self.read(response, message)

    def follow(self, message: Message) -> dict[str, Any]:
        with self.api.stream("GET", f"/conversations/{self.conversation}/turns/{message.number}/events/") as response:
            return self.read(response, message)

    def read(self, response: httpx.Response, message: Message) -> dict[str, Any]:
        return message.take(list(events_of(self.accepted(response))))
