"""What a turn notes of its work, for builders to read. It is stored compressed: prompts and schemas repeat a lot."""

from collections.abc import Mapping
from compression import zstd
from typing import Any

import msgspec

from runtime.engine.records import TurnRecord

Entry = dict[str, Any]
"""Its `kind` is rule, model, trouble or internal (a message that the user did not see). It came before the record's
message number `at`."""

compressor = zstd.ZstdCompressor(level=1)


def pack(entries: list[Entry]) -> bytes:
    return compressor.compress(msgspec.json.encode(entries), compressor.FLUSH_FRAME) if entries else b""


def unpack(stored: bytes | memoryview) -> list[Entry]:
    return msgspec.json.decode(zstd.decompress(stored), type=list[Entry]) if stored else []


def turns_named(entries: list[Entry]) -> set[int]:
    return {number for entry in entries if "request" in entry for number in entry["request"]["history"]}


def steps_of(record: TurnRecord, entries: list[Entry], exchanges: Mapping[int, str]) -> list[Entry]:
    """All that happened, in order, as plain data. `exchanges` holds those of `turns_named`."""
    parts = [{"at": at, "message": part} for at, part in enumerate(msgspec.to_builtins(record.messages))]
    steps = []
    for entry in sorted([*entries, *parts], key=lambda entry: entry["at"]):
        step = {name: value for name, value in entry.get("message", entry).items() if name != "at"}
        if request := step.get("request"):
            earlier = [each for number in request["history"] for each in msgspec.json.decode(exchanges[number])]
            messages = [*request["system"], *earlier, *request["messages"]]
            step["request"] = {"messages": messages, "tools": request["tools"], "temperature": request["temperature"]}
        steps.append({"kind": step.pop("type", ""), **step})
    return steps
