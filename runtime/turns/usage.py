"""Recording what a turn used: in its version's `Tally`, and against the budgets. These run on the database thread."""

from collections.abc import Mapping
from datetime import datetime

from django.db import connection
from django.utils import timezone

from runtime.engine.program import Program
from runtime.engine.records import Spent, TurnRecord
from runtime.models import Tally
from runtime.models.usage import SECONDS
from runtime.turns import budgets, leases, sql
from runtime.turns.tickets import ConversationRow, Ticket


def pay(ticket: Ticket, spent: Spent, journal: str) -> str:
    """For a turn that goes on. Returns why it may use no more, if there is a reason. Raises `Lost`."""
    row = leases.hold(ticket, journal)
    count(row, ticket.program, spent)
    return budgets.refusal(row, ticket.program.spec)


def count(row: ConversationRow, program: Program, spent: Spent, ended: TurnRecord | None = None) -> None:
    """Of an opening turn, and of one that was left to staff, only the tokens count."""
    amounts = {"tokens": spent.tokens, "cost": spent.cost, "unpriced_tokens": spent.unpriced_tokens}
    if ended and ended.number and not row.takeover:
        amounts |= figures_of(ended)
    if any(amounts.values()):
        tally(row, program.version_id, timezone.now(), amounts)
    budgets.charge(row, program.spec, spent)


def figures_of(record: TurnRecord) -> dict[str, int]:
    return {
        "conversations": int(record.number == 1),
        "turns": 1,
        "failures": int(record.status == "failed"),
        "milliseconds": record.duration_ms,
        **{f"within_{seconds}s": int(record.duration_ms <= seconds * 1000) for seconds in SECONDS},
    }


def tally(row: ConversationRow, version_id: int, moment: datetime, amounts: Mapping[str, float]) -> None:
    """Add to the tally of that hour."""
    place = {
        "workspace_id": row.workspace_id,
        "agent_id": row.agent_id,
        "version_id": version_id,
        "environment": row.environment,
        "hour": connection.ops.adapt_datetimefield_value(moment.replace(minute=0, second=0, microsecond=0)),
        "canary": row.canary_id or 0,
    }
    sql.add(Tally, [place], amounts)
