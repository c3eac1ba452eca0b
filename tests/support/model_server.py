#!/usr/bin/env python3
"""A scripted, strict, cheap OpenAI-compatible server on loopback. Standard library only.

    model_server.py --port 9100 [--words 100] [--delay-ms 0] [--key SECRET]

Directives in the last user message decide the reply. Without any, it is `--words` words.

    [[say TEXT]]          reply with TEXT
    [[words N]]           reply with N words, one chunk each
    [[delay MS]]          wait MS between chunks
    [[call NAME {json}]]  call a tool; several in a row are parallel calls
    [[then]]              the calls after it belong to the next round
    [[loop]]              repeat the last round of calls for ever
    [[results]]           reply with this turn's tool results, one a line
    [[status CODE N]]     answer CODE to the first N requests with this message (no N: to all)
    [[obey]]              in the system prompt: its directives count too
    [[cut]]  [[hang]]     drop the connection mid-reply; never answer
    [[quirk NAME]]        stream as some real servers do: no-index, no-id, empty-args,
                          stop-reason, empty-choices, no-usage, think

Like the real service it answers 400 to an unpaired tool call or result, to a bad tool name, and,
for a model named reasoner*, to `temperature` or `max_tokens`.

    POST /v1/chat/completions   POST /v1/embeddings   GET /v1/models
    POST /hook/ANYTHING         a side effect to count (?sleep=SECONDS delays the answer)
    GET /_log   DELETE /_log    the last 500 requests, oldest first
"""

import argparse
import asyncio
import base64
import collections
import contextlib
import itertools
import json
import re
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, urlsplit

Json = dict[str, Any]
DIRECTIVE = re.compile(r"\[\[(\w+) ?([\w.-]+ \{.*?\}|.*?)\]\](?!\])", re.S)
TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
EMBEDDING_SIZE = 384
ids = itertools.count(1)


class Refusal(Exception):
    def __init__(self, status: int, message: str, param: str | None = None, code: str | None = None):
        self.status = status
        kind = "invalid_request_error" if status < 500 else "server_error"
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}


@dataclass
class Reply:
    pieces: list[str] = field(default_factory=list)
    calls: list[tuple[str, str]] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    delay: float = 0


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def check(body: Json) -> None:
    if not body.get("messages"):
        raise Refusal(400, "messages must not be empty", "messages")
    waiting: set[str] = set()
    for message in body["messages"]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                raise Refusal(400, "a tool message has no matching tool call before it", "messages")
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = {call.get("id") for call in message.get("tool_calls") or []}
            if not all(waiting):
                raise Refusal(400, "a tool call has no id", "messages")
    if waiting:
        raise Refusal(400, "a tool call has no tool message after it", "messages")
    if body.get("tools") == []:
        raise Refusal(400, "tools must not be an empty list", "tools")
    for tool in body.get("tools") or []:
        if not TOOL_NAME.fullmatch(tool["function"]["name"]):
            raise Refusal(400, f"tool names must match {TOOL_NAME.pattern}", "tools")
    if body["model"].startswith("reasoner"):
        if body.get("temperature") not in (None, 1):
            raise Refusal(400, "Unsupported value: 'temperature'", "temperature", "unsupported_value")
        if "max_tokens" in body:
            raise Refusal(400, "Unsupported parameter: 'max_tokens'", "max_tokens", "unsupported_parameter")


def plan(body: Json, options: argparse.Namespace, tries: collections.Counter[str]) -> Reply:
    messages = body["messages"]
    start = max((i for i, m in enumerate(messages) if m["role"] == "user"), default=0)
    script, turn = text_of(messages[start]), messages[start + 1 :]
    if "[[obey]]" in (prompt := text_of(messages[0])):
        script += prompt
    reply = Reply([f"w{i} " for i in range(options.words)], delay=options.delay_ms / 1000)
    rounds: list[list[tuple[str, str]]] = [[]]
    for verb, rest in DIRECTIVE.findall(script):
        match verb:
            case "say":
                reply.pieces = re.findall(r"\s*\S+", rest)
            case "words":
                reply.pieces = [f"w{i} " for i in range(int(rest))]
            case "delay":
                reply.delay = float(rest) / 1000
            case "call":
                name, _, arguments = rest.partition(" ")
                rounds[-1].append((name, arguments or "{}"))
            case "then":
                rounds.append([])
            case "results":
                reply.pieces = [text_of(m) + "\n" for m in turn if m["role"] == "tool"]
            case "status":
                code, _, times = rest.partition(" ")
                tries[script] += 1
                if not times or tries[script] <= int(times):
                    raise Refusal(int(code), f"scripted {code}")
            case _:
                reply.flags.add(rest or verb)
    done = sum(bool(m.get("tool_calls")) for m in turn)
    if "loop" in reply.flags:
        done = min(done, len(rounds) - 1)
    if done < len(rounds) and rounds[done] and body.get("tool_choice") != "none":
        reply.calls, reply.pieces = rounds[done], []
    elif "think" in reply.flags:
        reply.pieces = ["<thi", "nk>private", " reasoning</th", "ink>", *reply.pieces]
    return reply


def usage(body: Json, reply: Reply) -> Json:
    prompt = sum(len(text_of(m)) // 4 + 1 for m in body["messages"])
    completion = len(reply.pieces) + 10 * len(reply.calls)
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def finish_reason(reply: Reply) -> str:
    return "tool_calls" if reply.calls and "stop-reason" not in reply.flags else "stop"


def tool_call(name: str, arguments: str) -> Json:
    return {"id": f"call_{next(ids)}", "type": "function", "function": {"name": name, "arguments": arguments}}


def whole(body: Json, reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": "".join(reply.pieces) or None}
    if reply.calls:
        message["tool_calls"] = [tool_call(*call) for call in reply.calls]
    return {
        "id": f"chatcmpl-{next(ids)}", "object": "chat.completion", "created": 1, "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason(reply)}],
        "usage": usage(body, reply),
    }  # fmt: skip


def call_deltas(reply: Reply) -> list[Json]:
    parts = []
    for index, (name, arguments) in enumerate(reply.calls):
        if "no-index" in reply.flags:
            parts.append(tool_call(name, arguments))
            continue
        head = {"index": index, **tool_call(name, "")}
        if "no-id" in reply.flags:
            del head["id"]
        parts.append(head)
        if "empty-args" not in reply.flags:
            for at in range(0, len(arguments), 8):
                parts.append({"index": index, "function": {"arguments": arguments[at : at + 8]}})
    return [{"tool_calls": [part]} for part in parts]


def events(body: Json, reply: Reply) -> list[str]:
    model = json.dumps(body["model"])
    head = f'{{"id":"chatcmpl-{next(ids)}","object":"chat.completion.chunk","created":1,"model":{model}'

    def chunk(delta: str, finish: str = "null") -> str:
        return f'{head},"choices":[{{"index":0,"delta":{delta},"finish_reason":{finish}}}]}}'

    out = [f'{head},"choices":[]}}'] if "empty-choices" in reply.flags else []
    out.append(chunk('{"role":"assistant","content":""}'))
    out += [chunk(f'{{"content":{json.dumps(piece)}}}') for piece in reply.pieces]
    out += [chunk(json.dumps(delta)) for delta in call_deltas(reply)]
    out.append(chunk("{}", f'"{finish_reason(reply)}"'))
    if (body.get("stream_options") or {}).get("include_usage") and "no-usage" not in reply.flags:
        out.append(f'{head},"choices":[],"usage":{json.dumps(usage(body, reply))}}}')
    return [*out, "[DONE]"]


def embeddings(body: Json) -> Json:
    texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
    data = []
    for index, text in enumerate(texts):
        vector = [0.0] * EMBEDDING_SIZE
        for word in re.findall(r"\w+", str(text).lower()) or [""]:
            vector[zlib.crc32(word.encode()) % EMBEDDING_SIZE] += 1
        length = sum(x * x for x in vector) ** 0.5
        value: Any = [x / length for x in vector]
        if body.get("encoding_format") == "base64":
            value = base64.b64encode(struct.pack(f"<{EMBEDDING_SIZE}f", *value)).decode()
        data.append({"object": "embedding", "index": index, "embedding": value})
    counts = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
    return {"object": "list", "model": body["model"], "data": data, "usage": counts}


class Server:
    def __init__(self, options: argparse.Namespace):
        self.options = options
        self.log: collections.deque[Json] = collections.deque(maxlen=500)
        self.tries: collections.Counter[str] = collections.Counter()

    async def connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
                method, target, _ = first.split(" ")
                headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
                raw = await reader.readexactly(int(headers.get("content-length", 0)))
                try:
                    await self.route(method, target, headers, json.loads(raw or "{}"), reader, writer)
                except Refusal as refusal:
                    send(writer, refusal.body, refusal.status)
                await writer.drain()

    async def route(
        self, method: str, target: str, headers: dict[str, str], body: Json,
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter,
    ) -> None:  # fmt: skip
        url = urlsplit(target)
        if url.path == "/_log":
            if method == "DELETE":
                self.log.clear()
            return send(writer, list(self.log))
        self.log.append({"method": method, "path": target, "headers": headers, "body": body})
        if url.path.startswith("/hook"):
            await asyncio.sleep(float(parse_qs(url.query).get("sleep", ["0"])[0]))
            return send(writer, {"ok": True, "receipt": f"R-{next(ids)}"})
        if self.options.key and headers.get("authorization") != f"Bearer {self.options.key}":
            raise Refusal(401, "Incorrect API key provided", code="invalid_api_key")
        if url.path == "/v1/models":
            return send(
                writer, {"object": "list", "data": [{"id": m, "object": "model"} for m in ("scripted", "reasoner")]}
            )
        if url.path == "/v1/embeddings":
            return send(writer, embeddings(body))
        if url.path != "/v1/chat/completions":
            raise Refusal(404, f"no such path: {url.path}")
        check(body)
        reply = plan(body, self.options, self.tries)
        if "hang" in reply.flags:
            await reader.read()
            raise ConnectionError
        if body.get("stream"):
            return await stream(writer, events(body, reply), reply)
        await asyncio.sleep(reply.delay * len(reply.pieces))
        if "cut" in reply.flags:
            raise ConnectionError
        return send(writer, whole(body, reply))


def send(writer: asyncio.StreamWriter, body: Any, status: int = 200) -> None:
    data = json.dumps(body).encode()
    retry = "retry-after: 1\r\n" if status == 429 else ""
    head = f"HTTP/1.1 {status} X\r\ncontent-type: application/json\r\n{retry}content-length: {len(data)}\r\n\r\n"
    writer.write(head.encode() + data)


async def stream(writer: asyncio.StreamWriter, lines: list[str], reply: Reply) -> None:
    frames = [b"%x\r\ndata: %s\n\n\r\n" % (len(data) + 8, data) for data in map(str.encode, lines)]
    frames = frames[: len(frames) // 2] if "cut" in reply.flags else [*frames, b"0\r\n\r\n"]
    writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
    for frame in frames if reply.delay else [b"".join(frames)]:
        writer.write(frame)
        await writer.drain()
        await asyncio.sleep(reply.delay)
    if "cut" in reply.flags:
        raise ConnectionError


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, default=9100)
    parser.add_argument("--words", type=int, default=100)
    parser.add_argument("--delay-ms", type=float, default=0)
    parser.add_argument("--key", help="refuse any other API key")
    options = parser.parse_args()
    server = await asyncio.start_server(Server(options).connection, "127.0.0.1", options.port, backlog=4096)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
