"""Targets for load.py, which gives this file `Target` and `sse`."""

import uuid
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from load import Target, sse

ANSWER = " ".join(f"w{number}" for number in range(100))


class Single(Target):
    """Each request is a new conversation."""

    async def start(self):
        return {"name": uuid.uuid4().hex, "messages": []}

    async def say(self, chat, text, streamed):
        messages = [*chat["messages"], {"role": "user", "content": f"{chat['name']} {text}"}]
        body = {"model": self.options.agent, "messages": messages, "stream": True}
        reply = ""
        async with self.http.post("/v1/chat/completions", json=body) as response:
            async for chunk in sse(response):
                if piece := chunk["choices"][0]["delta"].get("content"):
                    reply += piece
                    yield piece
        self.keep(chat, [*messages, {"role": "assistant", "content": reply}])

    def keep(self, chat, messages):
        pass


class Chat(Single):
    """It sends back all that was said, as chat programs do."""

    def keep(self, chat, messages):
        chat["messages"] = messages


class Stranger(Single):
    """The dearest case: each request is a new conversation, with a history to store."""

    async def start(self):
        exchange = [{"role": "user", "content": "Question"}, {"role": "assistant", "content": ANSWER}]
        return await super().start() | {"messages": exchange * 10}
