"""The client's messages: its instructions, the earlier exchanges, and the message to answer."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from builder import limits
from builder.errors import TooLarge
from runtime.channels.openai import replies
from runtime.channels.openai.parameters import ChatMessage, Refused
from runtime.channels.plain import paragraphs
from runtime.providers.base import Message


class Said(NamedTuple):
    user: str
    reply: str

    def messages(self) -> list[Message]:
        """Many models refuse a history that does not begin with the user."""
        asked, reply = Message("user", self.user or "(The conversation begins.)"), replies.for_model(self.reply)
        return [asked, Message("assistant", reply)] if reply else [asked]


@dataclass(frozen=True, slots=True)
class History:
    instructions: str
    exchanges: list[Said]
    text: str

    @classmethod
    def of(cls, messages: list[ChatMessage]) -> History:
        instructions: list[str] = []
        exchanges: list[list[str]] = [[""]]
        last = ""
        for at, message in enumerate(messages):
            text = text_of(message, at).strip()
            if message.role in ("system", "developer"):
                instructions.append(text)
                continue
            last = message.role
            exchanges.append([text]) if last == "user" else exchanges[-1].append(text)
        if last != "user" or not (text := exchanges.pop()[0]):
            raise Refused("messages", "must end with a message from the user that is not empty")
        if sum(map(len, instructions)) > limits.MESSAGE_CHARACTERS:
            raise TooLarge(f"messages: the system messages may have at most {limits.MESSAGE_CHARACTERS:,} characters")
        said = [Said(user, paragraphs(*answers)) for user, *answers in exchanges if user or any(answers)]
        return cls(paragraphs(*instructions), said, text)

    @property
    def last_reply(self) -> str:
        return next((each.reply for each in reversed(self.exchanges) if each.reply), "")


def text_of(message: ChatMessage, at: int) -> str:
    """Tool calls come from a chat that began with another model. They are not the agent's, so they become words."""
    if isinstance(text := message.content or "", list):
        for part in text:
            if part.type not in ("text", "refusal"):
                cause = f'has a part of the type "{part.type[:50]}". An agent reads only text.'
                raise Refused(f"messages[{at}].content", cause, "unsupported_content")
        text = "\n".join(part.text or part.refusal for part in text)
    if message.role in ("tool", "function"):
        return f"(The tool answered: {text})"
    for call in message.tool_calls or ():
        text += f"\n(I called a tool: {msgspec.json.encode(call.get('function', call)).decode()})"
    return text
