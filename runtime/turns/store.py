"""The SQL of a turn's two transactions, where the ORM would cost as much as everything else together.

Everything here runs on the database thread.
"""

from typing import Any

import msgspec
from django.db import connection

from builder import crypto
from builder.errors import NotFound
from builder.models import Agent
from builder.registry import PROVIDERS
from runtime.engine.records import TurnRecord
from runtime.models import Conversation
from runtime.providers.base import Endpoint
from runtime.turns.sql import change, now, rows
from runtime.turns.tickets import ConversationRow, Outcome, Ticket

TITLE_LENGTH = 80


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def for_update() -> str:
    """Ends a query on the conversation `c`. SQLite's one write lock is held already."""
    return " FOR NO KEY UPDATE OF c" if connection.features.has_select_for_update else ""


def lock(conversation_id: str) -> ConversationRow | None:
    """Read the conversation, and keep it locked until the transaction ends."""
    found = rows(
        """SELECT c.id, c.workspace_id, c.agent_id, c.environment, c.channel, c."user", c.status, c.state,
                  c.turns_taken, c.turns_finished, c.takeover, c.findings, w.budgets, k.id, d.version_id, k.version_id,
                  k.percent
           FROM runtime_conversation c
           JOIN builder_workspace w ON w.id = c.workspace_id
           LEFT JOIN builder_canary k ON k.agent_id = c.agent_id AND k.ended_at IS NULL AND c.environment = 'production'
           LEFT JOIN builder_deployment d ON d.agent_id = c.agent_id AND d.environment = c.environment
           WHERE c.id = %s"""
        + for_update(),
        [conversation_id],
    )
    if not found:
        return None
    *columns, live, canary, percent = found[0]
    is_on_canary = live and canary and int(conversation_id[-8:], 16) % 100 < percent  # An id ends in random digits.
    return ConversationRow._make([*columns, canary if is_on_canary else live])


def create_conversation(columns: dict[str, Any]) -> None:
    time = now()
    blank = {"status": "open", "takeover": "", "title": "", "state": "{}", "turns_taken": 0, "turns_finished": 0}
    values = blank | {"created_at": time, "updated_at": time} | columns
    names, marks = ", ".join(f'"{name}"' for name in values), ", ".join(["%s"] * len(values))
    change(f"INSERT INTO runtime_conversation ({names}) VALUES ({marks})", list(values.values()))


def whole_conversation(conversation_id: str) -> Conversation:
    """Of its agent, only the slug is there."""
    query = "SELECT c.*, a.slug FROM runtime_conversation c JOIN builder_agent a ON a.id = c.agent_id WHERE c.id = %s"
    for found in Conversation.objects.raw(query, [conversation_id]):
        found.agent = Agent(pk=found.agent_id, slug=vars(found)["slug"])
        return found
    raise NotFound("The conversation was deleted.")


def repeated(conversation_id: str, idempotency_key: str) -> tuple[Any, ...] | None:
    """The number and request digest of the turn that has this key."""
    query = "SELECT number, request_digest FROM runtime_turn WHERE conversation_id = %s AND idempotency_key = %s"
    return next(iter(rows(query, [conversation_id, idempotency_key])), None)


def title_of(text: str) -> str:
    return " ".join(text.lstrip()[: 4 * TITLE_LENGTH].split())[:TITLE_LENGTH]


def insert(
    ticket: Ticket, record: TurnRecord, title: str, request: str, idempotency_key: str | None, digest: str
) -> None:
    """`title` is empty for a message that may be secret. `finish` knows whether it was."""
    change(
        """UPDATE runtime_conversation SET turns_taken = %s, updated_at = %s,
                                           title = CASE title WHEN '' THEN %s ELSE title END
           WHERE id = %s""",
        [ticket.number + 1, now(), title_of(title), ticket.conversation_id],
    )
    change(
        """INSERT INTO runtime_turn (conversation_id, number, version_id, data, request, idempotency_key,
               request_digest, lease_until, created_at, status, journal, epoch, stop_requested, expressions, trace,
               tokens)
           VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, 'running', '', 0, FALSE, '[]', %s, 0)""",
        [
            ticket.conversation_id, ticket.number, ticket.program.version_id, as_json(record), request, idempotency_key,
            digest, ticket.lease_until, now(), b"",
        ],
    )  # fmt: skip


def exchanges(conversation_id: str, before: int, most: int) -> dict[int, str]:
    """The last ones before that turn, by their number and oldest first."""
    found = rows(
        """SELECT number, exchange FROM runtime_turn
           WHERE conversation_id = %s AND number < %s AND exchange IS NOT NULL ORDER BY number DESC LIMIT %s""",
        [conversation_id, before, most],
    )
    return dict(reversed(found))


def endpoint(workspace_id: int, name: str) -> Endpoint | None:
    """The connection of that name, or the default one if the name is empty."""
    found = rows(
        f"""SELECT name, provider, base_url, sealed_key, model, options, EXISTS (
                SELECT 1 FROM builder_privateorigin p WHERE p.workspace_id = c.workspace_id AND p.origin = c.origin),
                input_price, output_price
            FROM builder_connection c
            WHERE workspace_id = %s AND staged_by_id IS NULL AND {"name" if name else "is_default"} = %s""",
        [workspace_id, name or True],
    )
    for name, provider, base_url, sealed_key, model, options, private, *prices in found:
        url = base_url or PROVIDERS[provider].default_url
        key = crypto.unseal(sealed_key)
        own = None if None in prices else (prices[0], prices[1])
        return Endpoint(name, provider, url, key, model, bool(private), msgspec.json.decode(options), own)
    return None


def finish(ticket: Ticket, row: ConversationRow, outcome: Outcome) -> str:
    """Returns the conversation's status; or nothing, and writes nothing, if the turn is no longer ours."""
    record, time = outcome.record, now()
    if not change(
        f"""UPDATE runtime_turn SET status = %s, data = %s, exchange = %s, expressions = %s, trace = %s, tokens = %s,
                                   finished_at = %s, lease_until = NULL, request = '', journal = '', relay = NULL
           WHERE conversation_id = (SELECT id FROM runtime_conversation c WHERE id = %s{for_update()})
                 AND number = %s AND epoch = %s AND lease_until IS NOT NULL""",
        [
            record.status, as_json(record), outcome.exchange, outcome.expressions, outcome.trace, record.usage.total,
            time, row.id, ticket.number, ticket.epoch,
        ],
    ):  # fmt: skip
        return ""
    [(status, taken)] = rows(
        """UPDATE runtime_conversation SET state = %s, turns_finished = %s, updated_at = %s,
                                           title = CASE title WHEN '' THEN %s ELSE title END
           WHERE id = %s RETURNING status, turns_taken""",
        [outcome.state, ticket.number + 1, time, title_of(record.input), row.id],
    )
    if taken > ticket.number + 1:
        pass_finished(row.id)
    if record.retry:
        replaced = [row.id, ticket.number - 1]
        change("UPDATE runtime_turn SET exchange = NULL WHERE conversation_id = %s AND number = %s", replaced)
    return str(status)


def pass_finished(conversation_id: str) -> None:
    """Let the first unfinished turn run. Staff's are finished from the start. The conversation must be locked."""
    change(
        """UPDATE runtime_conversation AS c SET turns_finished = COALESCE(
               (SELECT MIN(number) FROM runtime_turn
                WHERE conversation_id = c.id AND number >= c.turns_finished AND finished_at IS NULL), turns_taken)
           WHERE id = %s""",
        [conversation_id],
    )
