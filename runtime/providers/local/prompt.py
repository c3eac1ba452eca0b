"""Tools for any chat model: described in the system prompt, and called in tags that most small models have learnt."""

import json
import re
from typing import Any

from runtime.providers.base import Call, Function, Message, Request, arguments_of

OPEN = "<tool_call>"
CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.S)
INSTRUCTIONS = """# Tools

You can use these functions:
<tools>
{tools}
</tools>

To use one, write its name and arguments as JSON between these tags:
<tool_call>
{{"name": <function-name>, "arguments": <args-json-object>}}
</tool_call>"""


def conversation(request: Request) -> list[dict[str, str]]:
    """Plain texts in alternating roles, which every chat template takes."""
    messages = request.messages
    if request.tools:
        at = sum(message.role == "system" for message in messages)
        tools = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in request.tools)
        messages = [*messages[:at], Message("system", INSTRUCTIONS.format(tools=tools)), *messages[at:]]
    turns: list[dict[str, str]] = []
    for message in messages:
        role = "user" if message.role == "tool" else message.role
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n\n{text_of(message)}"
        else:
            turns.append({"role": role, "content": text_of(message)})
    return turns


def text_of(message: Message) -> str:
    if message.role == "tool":
        return f"<tool_response>\n{message.content}\n</tool_response>"
    calls = ({"name": c.function.name, "arguments": arguments_of(c.function.arguments)} for c in message.tool_calls)
    tagged = (f"{OPEN}\n{json.dumps(call, ensure_ascii=False)}\n</tool_call>" for call in calls)
    return "\n".join(filter(None, [message.content, *tagged]))


def shown_part(written: str) -> str:
    """What is sure to come before any call."""
    text = written.partition(OPEN)[0]
    held = next((length for length in range(len(OPEN), 0, -1) if text.endswith(OPEN[:length])), 0)
    return text[: len(text) - held].rstrip()


def message_of(written: str) -> Message:
    return Message("assistant", written.partition(OPEN)[0].rstrip(), [call_of(each) for each in CALL.findall(written)])


def call_of(tagged: str) -> Call:
    """A malformed call is still made, so that the model hears what is wrong with it."""
    if not (call := arguments_of(tagged)):
        name = re.search(r'"name":\s*"([^"]*)"', tagged)
        return Call("", Function(name[1] if name else "", tagged))
    arguments: Any = call.get("arguments", {})
    return Call(
        "", Function(str(call.get("name", "")), arguments if isinstance(arguments, str) else json.dumps(arguments))
    )
