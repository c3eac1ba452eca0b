"""Adding finished turns to the search index. The worker does it in batches, so that no turn waits for it."""

import time
from collections import deque
from collections.abc import Iterator
from datetime import timedelta

import msgspec
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from runtime.console.words import words_of
from runtime.models import Conversation, Stretch
from runtime.turns.sql import change, rows

STRETCH_CHARACTERS = 20_000
"""It bounds what one more turn costs to index, and PostgreSQL knows only 16,383 positions in a text."""
CONVERSATIONS_AT_ONCE = 100
TURNS_AT_ONCE = 50
QUIET, TURNS_WORTH_IT = timedelta(minutes=2), 20
TRANSACTION_SECONDS = 0.02
"""On SQLite, turns wait for as long as this one writes."""


class Said(msgspec.Struct):
    """The part of a finished turn that is searched. A secret in it has been hidden by then."""

    input: str
    text: str = ""


decode_said = msgspec.json.Decoder(Said).decode


def behind() -> QuerySet[Conversation]:
    return Conversation.objects.filter(turns_indexed__lt=F("turns_finished")).order_by()


def ripe() -> QuerySet[Conversation]:
    """Each addition indexes the open stretch anew. Turn by turn, that would cost as much as the turns themselves."""
    is_quiet = Q(updated_at__lt=timezone.now() - QUIET) | Q(status=Conversation.Status.ENDED)
    return behind().filter(is_quiet | Q(turns_finished__gte=F("turns_indexed") + TURNS_WORTH_IT))


def catch_up(seconds: float, *, only_ripe: bool = False) -> bool:
    """Go once through what is behind, for about that long at most. Returns whether it got to the end.

    Turns that finish meanwhile wait for the next call: chasing them would index a busy conversation again and again.
    """
    give_up, last = time.monotonic() + seconds, ""
    due = (
        (ripe() if only_ripe else behind())
        .order_by("id")
        .values_list("id", "turns_indexed", "turns_finished", "channel", "user")
    )
    while batch := deque(due.filter(id__gt=last)[:CONVERSATIONS_AT_ONCE]):
        last = batch[-1][0]
        while batch:
            if time.monotonic() > give_up:
                return False
            index_some(batch)
            if batch:
                time.sleep(TRANSACTION_SECONDS)  # SQLite has no queue: others write only while this one does not.
    return True


@transaction.atomic
def index_some(batch: deque[tuple[str, int, int, str, str]]) -> None:
    """As many as fit into a short transaction. They are taken out of the batch."""
    commit_at = time.monotonic() + TRANSACTION_SECONDS
    while batch and time.monotonic() < commit_at:
        conversation_id, start, finished, channel, user = batch.popleft()
        end = min(finished, start + TURNS_AT_ONCE)
        index(conversation_id, start, end, channel, user)
        if end < finished:
            batch.append((conversation_id, end, finished, channel, user))


def index(conversation_id: str, start: int, end: int, channel: str, user: str) -> None:
    """In SQL, like the turn's own transactions, for it runs for every conversation."""
    lock = " FOR UPDATE SKIP LOCKED" if connection.features.has_select_for_update_skip_locked else ""
    claim = f"SELECT id FROM runtime_conversation WHERE id = %s AND turns_indexed = %s{lock}"
    if not change(
        f"UPDATE runtime_conversation SET turns_indexed = %s WHERE id IN ({claim})", [end, conversation_id, start]
    ):
        return  # Another process has it, or it was deleted.
    query = "SELECT number, data FROM runtime_turn WHERE conversation_id = %s AND number >= %s AND number < %s"
    said = {number: decode_said(data) for number, data in rows(query, [conversation_id, start, end])}
    lines = [words_of(f"{said[n].input} {said[n].text}") if n in said else "" for n in range(start, end)]
    if start == 0:
        lines[0] = f"{words_of(name_of(channel, user))} {lines[0]}".strip()
    last = "SELECT id, first_turn, words FROM runtime_stretch WHERE conversation_id = %s ORDER BY id DESC LIMIT 1"
    stretch_id, first_turn, words = next(iter(rows(last, [conversation_id])), (None, start, None))
    for first, text in stretches(first_turn, words, start, lines):
        if stretch_id:
            change("UPDATE runtime_stretch SET words = %s WHERE id = %s AND words <> %s", [text, stretch_id, text])
            stretch_id = None
        else:
            columns = f"{Stretch._meta.db_table} (conversation_id, first_turn, words)"
            change(f"INSERT INTO {columns} VALUES (%s, %s, %s)", [conversation_id, first, text])


def stretches(first_turn: int, words: str | None, start: int, lines: list[str]) -> Iterator[tuple[int, str]]:
    """The open stretch with as many of the lines as fit, then new ones. A very long line is spread over several."""
    for number, line in enumerate(lines, start):
        if words is not None and len(words) + len(line) < STRETCH_CHARACTERS:
            words += f"\n{line}"
            continue
        if words is not None:
            yield first_turn, words
        while len(line) > STRETCH_CHARACTERS:
            cut = line.rindex(" ", 0, STRETCH_CHARACTERS)
            yield number, line[:cut]
            line = line[cut + 1 :]
        first_turn, words = number, line
    yield first_turn, words or ""


def name_of(channel: str, user: str) -> str:
    """What staff would type to find this user's conversations."""
    if channel == Conversation.Channel.MEMBER:
        return User.objects.filter(pk=user).values_list("username", flat=True).first() or ""
    return f"{user} visitor {user[-4:]}" if channel == Conversation.Channel.VISITOR else user
