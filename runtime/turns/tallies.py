"""Counting a turn in its version's `Tally`."""

from django.db import connection
from django.utils import timezone

from runtime.engine.records import Spent, TurnRecord
from runtime.models import Tally
from runtime.models.usage import SECONDS
from runtime.turns import sql
from runtime.turns.tickets import ConversationRow


def add(row: ConversationRow, version_id: int, **amounts: float) -> None:
    """Add to this hour's tally."""
    hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    place = {
        "workspace_id": row.workspace_id,
        "agent_id": row.agent_id,
        "version_id": version_id,
        "environment": row.environment,
        "hour": connection.ops.adapt_datetimefield_value(hour),
        "canary": row.canary_id or 0,
    }
    sql.add(Tally, [place], amounts)


def count(row: ConversationRow, version_id: int, spent: Spent, record: TurnRecord | None = None) -> None:
    """`record` is given once the turn has ended."""
    used = {"tokens": spent.tokens, "cost": spent.cost, "unpriced_tokens": spent.unpriced_tokens}
    if not record or not record.number:
        return add(row, version_id, **used) if spent.tokens else None
    return add(
        row,
        version_id,
        conversations=int(record.number == 1),
        turns=1,
        failures=int(record.status == "failed"),
        milliseconds=record.duration_ms,
        **{f"within_{seconds}s": int(record.duration_ms <= seconds * 1000) for seconds in SECONDS},
        **used,
    )
