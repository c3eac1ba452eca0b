"""Finding earlier requests by what was said in them. These run on the database thread, for every request."""

from typing import NamedTuple

import msgspec
from django.db import connection

from runtime.channels.openai.replies import Frame
from runtime.engine.records import TurnRecord
from runtime.turns import sql
from runtime.turns.tickets import Reference

MOST_TWINS = 50
"""How many conversations with the same messages, but perhaps another last reply, are looked through."""
decode_record = msgspec.json.Decoder(TurnRecord).decode


class Earlier(NamedTuple):
    conversation_id: str
    number: int
    inherited: int
    trail: str
    lead: str
    skip: int
    is_head: bool
    """Whether it is the last request of a conversation that is still open."""
    turns_taken: int
    version_id: int
    status: str
    data: str
    left_no_trace: bool
    """Whether the model will not be shown this turn."""

    @property
    def record(self) -> TurnRecord:
        return decode_record(self.data)

    @property
    def frame(self) -> Frame:
        return Frame(self.lead, self.skip)

    @property
    def came_to_nothing(self) -> bool:
        return self.status in ("failed", "cancelled") and self.left_no_trace


def newest(column: str, value: str, most: int = 1, trail: str = "") -> list[Earlier]:
    """Of those whose trail begins with this one."""
    found = sql.rows(
        f"""SELECT r.conversation_id, r.number, r.inherited, r.trail, r.lead, r.skip,
                   r.head IS NOT NULL AND c.status <> 'ended', c.turns_taken, t.version_id, t.status, t.data,
                   t.exchange IS NULL
            FROM runtime_completion r
            JOIN runtime_conversation c ON c.id = r.conversation_id
            JOIN runtime_turn t ON t.conversation_id = r.conversation_id AND t.number = r.number
            WHERE r.{column} = %s AND substr(r.trail, 1, %s) = %s ORDER BY r.id DESC LIMIT {most}""",
        [value, len(trail), trail],
    )
    return list(map(Earlier._make, found))


def lock(digest: str) -> None:
    """Until the transaction ends, so that two requests cannot both take the same place. SQLite has one writer."""
    if connection.vendor == "postgresql":
        sql.rows("SELECT pg_advisory_xact_lock(%s)", [int(digest[:15], 16)])


def add(turn: Reference, digest: str, head: str, trail: str, inherited: int, frame: Frame, *, is_first: bool) -> None:
    if not is_first:
        statement = (
            "UPDATE runtime_completion SET head = NULL, trail = '' WHERE conversation_id = %s AND head IS NOT NULL"
        )
        sql.change(statement, [turn.conversation_id])
    sql.change(
        """INSERT INTO runtime_completion (conversation_id, number, digest, head, trail, inherited, lead, skip)
           VALUES (%s, %s, %s, %s, %s, %s, %s, %s)""",
        [turn.conversation_id, turn.number, digest, head, trail, inherited, frame.lead.replace("\0", ""), frame.skip],
    )
