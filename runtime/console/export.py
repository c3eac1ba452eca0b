"""Conversations as a file, read and sent a little at a time."""

import csv
import io
import unicodedata
from collections.abc import AsyncIterator, Iterable, Iterator
from datetime import UTC
from typing import Any

import msgspec
from asgiref.sync import sync_to_async
from django.db import connection
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from builder import audit
from builder.caller import Caller
from runtime.console.criteria import Criteria, listed
from runtime.engine import traces
from runtime.engine.records import Thumb, TurnRecord
from runtime.models import Conversation
from runtime.turns import sql

CONVERSATIONS_AT_ONCE, TURNS_AT_ONCE = 200, 25
CHUNK_BYTES = 200_000
EXCEL_CELL = 32_767
CUT = " … [cut to fit a spreadsheet's cell]"
COLUMNS = [
    "conversation", "agent", "environment", "channel", "user", "turn", "time_utc", "version", "status", "input", "text",
    "tools", "error", "tokens", "cost_usd", "rating", "comment", "staff", "takeover",
]  # fmt: skip
decode_record = msgspec.json.Decoder(TurnRecord).decode


def each_of(conversations: QuerySet[Conversation]) -> Iterator[Conversation]:
    """Oldest first. No cursor stays open, for a slow download would hold up the database's housekeeping."""
    ids, last = conversations.order_by("id").values_list("id", flat=True), ""
    while batch := list(ids.filter(id__gt=last)[:CONVERSATIONS_AT_ONCE]):
        yield from Conversation.objects.filter(pk__in=batch).select_related("agent").order_by("id")
        last = batch[-1]


def head_of(conversation: Conversation) -> dict[str, Any]:
    names = ("id", "environment", "channel", "user", "status", "title", "created_at", "updated_at", "properties")
    return {name: getattr(conversation, name) for name in names} | {"agent": conversation.agent.slug}


def turns_of(conversation: Conversation, *, traced: bool = False) -> Iterator[dict[str, Any]]:
    """Each as the API shows it, with its time. In SQL, since the ORM would double the time of an export."""
    query = f"""SELECT t.data, t.created_at, f.rating, f.comment, {"t.trace" if traced else "NULL"} FROM runtime_turn t
                LEFT JOIN runtime_feedback f ON f.conversation_id = t.conversation_id AND f.turn_number = t.number
                WHERE t.conversation_id = %s AND t.number >= %s ORDER BY t.number LIMIT %s"""
    following = 0
    while batch := sql.rows(query, [conversation.pk, following, TURNS_AT_ONCE]):
        for data, created_at, rating, comment, trace in batch:
            record = decode_record(data)
            record.feedback, following = Thumb(rating, comment) if rating else None, record.number + 1
            extra = {"created_at": created_at.replace(tzinfo=UTC)} | ({"trace": traces.unpack(trace)} if traced else {})
            yield msgspec.to_builtins(record) | extra
        if len(batch) < TURNS_AT_ONCE:
            return


def holding(head: dict[str, Any], name: str, items: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """A JSON object that ends in a list, which is never whole in memory."""
    yield msgspec.json.encode(head | {name: []}).removesuffix(b"]}")
    for place, item in enumerate(items):
        yield b"," * bool(place)
        yield from item
    yield b"]}"


def json_lines(conversations: QuerySet[Conversation]) -> Iterator[bytes]:
    """A line for each conversation, with its turns."""
    for each in each_of(conversations):
        yield from holding(head_of(each), "turns", ([msgspec.json.encode(turn)] for turn in turns_of(each)))
        yield b"\n"


def csv_rows(conversations: QuerySet[Conversation]) -> Iterator[bytes]:
    """A row for each turn. By the byte order mark Excel knows that it is UTF-8."""
    yield "\ufeff".encode() + csv_row(COLUMNS)
    for each in each_of(conversations):
        for turn in turns_of(each):
            tools = ", ".join(part["name"] for part in turn["messages"] if part["type"] == "tool")
            error, given = turn["error"] or {}, turn["feedback"] or {}
            yield csv_row([
                each.pk, each.agent.slug, each.environment, each.channel, each.user, turn["number"],
                f"{turn['created_at']:%F %T}", turn["version"], turn["status"], turn["input"], turn["text"], tools,
                error.get("message"), turn["usage"]["total"], turn["cost"], given.get("rating"), given.get("comment"),
                turn["staff"], turn["takeover"],
            ])  # fmt: skip


def csv_row(values: list[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_STRINGS).writerow(
        cell(each) if isinstance(each, str) else each for each in values
    )
    return line.getvalue().encode()


def cell(text: str) -> str:
    """Text that a spreadsheet neither runs as a formula nor spills into the next row."""
    if text.startswith(("\t", "\r")) or unicodedata.normalize("NFKC", text.lstrip()[:1]) in ("=", "+", "-", "@"):
        text = f"'{text}"
    if len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL:
        return units[: 2 * (EXCEL_CELL - len(CUT))].decode("utf-16-le", "ignore") + CUT
    return text


FORMATS = {"jsonl": (json_lines, "application/jsonl"), "csv": (csv_rows, "text/csv; charset=utf-8")}


def of_conversations(caller: Caller, criteria: Criteria, kind: str) -> StreamingHttpResponse:
    write, content_type = FORMATS[kind]
    conversations = criteria.narrow(listed(caller.workspace_id), caller.workspace_id)
    audit.record(
        caller, "exported", "conversations", f"As {kind}, filtered by {', '.join(criteria.wanted) or 'nothing'}"
    )
    return download(write(conversations), f"conversations-{timezone.now():%F}.{kind}", content_type)


def download(pieces: Iterable[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    """Under ASGI, Django would read a plain iterator to its end before it sent anything."""
    remaining = iter(pieces)

    def next_chunk() -> bytes:
        chunk = bytearray()
        while len(chunk) < CHUNK_BYTES and (piece := next(remaining, None)) is not None:
            chunk += piece
        if not connection.in_atomic_block:
            connection.close()  # Or a few slow downloads would take up the whole pool.
        return bytes(chunk)

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await sync_to_async(next_chunk)():
            yield chunk

    headers = {"Content-Disposition": content_disposition_header(True, name), "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(chunks(), content_type=content_type, headers=headers)
