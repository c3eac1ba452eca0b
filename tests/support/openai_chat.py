"""A chat as a program with OpenAI's SDK holds it."""

import openai
import pytest


@pytest.fixture
def sdk(server, key):
    with openai.OpenAI(base_url=f"{server}/v1", api_key=key) as client:
        yield client


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


class OpenAiChat:
    """It keeps the history, and the `last` completion."""

    def __init__(self, sdk, model="support", *, messages=(), stream=False, **options):
        self.sdk, self.stream, self.messages, self.options = sdk, stream, list(messages), {"model": model, **options}

    def say(self, text):
        asked = {"messages": [*self.messages, user(text)], **self.options}
        if self.stream:
            with self.sdk.chat.completions.stream(**asked, stream_options={"include_usage": True}) as events:
                self.last = events.until_done().current_completion_snapshot
        else:
            self.last = self.sdk.chat.completions.create(**asked)
        self.messages += [user(text), assistant(reply := self.last.choices[0].message.content)]
        return reply

    def regenerate(self):
        *self.messages, asked, _ = self.messages
        return self.say(asked["content"])
