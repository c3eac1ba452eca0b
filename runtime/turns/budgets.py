"""Holding turns to their budgets.

A call is charged before its turn makes another, so a budget is overshot by at most one call for each running turn.
"""

from functools import lru_cache
from typing import NamedTuple

from django.utils import timezone

from builder.errors import PlatformError
from builder.models import Agent, Deployment, Environment, Workspace
from builder.spec.agent import Profile
from builder.spec.budgets import Budget, Budgets
from runtime.engine.records import Spent
from runtime.models import Spending
from runtime.notices import Event, notify
from runtime.turns import sql
from runtime.turns.programs import program_of
from runtime.turns.tickets import ConversationRow

UNKNOWN_PRICE = 50 / 1e6
"""In dollars a token. Above nearly every list price, so that a model with none cannot slip past a budget."""
MARKS = {0.8: (Event.BUDGET_LOW, "is 80% used"), 1: (Event.BUDGET_SPENT, "is spent")}


class Account(NamedTuple):
    """Whose use is counted. See `Spending`."""

    workspace_id: int
    agent: int = 0
    channel: str = ""
    user: str = ""

    def used(self, budget: Budget) -> tuple[int, float]:
        """The tokens and dollars of the budget's current period."""
        [(tokens, dollars)] = sql.rows(
            """SELECT SUM(tokens), SUM(dollars) FROM runtime_spending
               WHERE workspace_id = %s AND agent = %s AND channel = %s AND "user" = %s AND day >= %s""",
            [*self, budget.first_day(timezone.now().date()).isoformat()],
        )
        return int(tokens or 0), dollars or 0.0


class Limit(NamedTuple):
    whose: str
    account: Account
    budget: Budget

    def share(self) -> float:
        return self.budget.share(*self.account.used(self.budget))


class Exceeded(PlatformError):
    code = "budget_exceeded"
    status = 429


@lru_cache(maxsize=10_000)
def of_workspace(stored: str) -> Budgets:
    return Budgets.model_validate_json(stored)


@lru_cache(maxsize=1_000)
def of_visitors(tokens: int) -> Budget:
    return Budget(tokens=tokens)


def limits_of(row: ConversationRow, agent: Profile) -> list[Limit]:
    """The budgets that this conversation counts against."""
    own = Account(row.workspace_id, row.agent_id)
    limits = pair_of(row, "The workspace's", of_workspace(row.workspace_budgets), Account(row.workspace_id))
    for profile in (agent, *in_production(row)):
        limits += pair_of(row, "The agent's", profile, own)
        if row.channel == "visitor":
            budget = of_visitors(profile.visitor_tokens_per_day)
            limits.append(Limit("The agent's budget for visitors", own._replace(channel=row.channel), budget))
    return limits


def pair_of(row: ConversationRow, whose: str, budgets: Budgets | Profile, account: Account) -> list[Limit]:
    """The two that a workspace and an agent can both have."""
    limits = [Limit(f"{whose} budget", account, budgets.budget)] if budgets.budget else []
    if budgets.user_budget and row.user:
        user = account._replace(channel=row.channel, user=row.user)
        limits.append(Limit(f"{whose} budget for this user", user, budgets.user_budget))
    return limits


def may_apply(row: ConversationRow, agent: Profile) -> bool:
    """It reads nothing."""
    return is_beside_production(row) or bool(limits_of(row, agent))


def is_beside_production(row: ConversationRow) -> bool:
    """Production's budgets also bind a canary, `test` and the playground, but not a deploy that may raise them."""
    return bool(row.live_version_id and (row.canary_id or row.environment != Environment.PRODUCTION))


def in_production(row: ConversationRow) -> list[Profile]:
    if not is_beside_production(row):
        return []
    live = Deployment.objects.filter(agent=row.agent_id, environment=Environment.PRODUCTION)
    return [program_of(version_id).spec for version_id in live.values_list("version", flat=True)]


def limits_of_workspace(workspace_id: int) -> list[Limit]:
    """For what belongs to no conversation, such as embeddings."""
    budget = of_workspace(Workspace.objects.get(pk=workspace_id).budgets).budget
    return [Limit("The workspace's budget", Account(workspace_id), budget)] if budget else []


def refusal(row: ConversationRow, agent: Profile) -> str:
    """Why no model may be asked now, if there is a reason."""
    return refusal_by(limits_of(row, agent))


def refusal_by(limits: list[Limit]) -> str:
    for limit in limits:
        if limit.share() >= 1:
            return f"{limit.whose} of {limit.budget} is spent. It starts afresh with the next {limit.budget.per} (UTC)."
    return ""


def charge(row: ConversationRow, agent: Profile, spent: Spent) -> None:
    """Whether or not there is a budget: one that is set later counts its whole period."""
    if spent.tokens <= 0:
        return
    accounts = [Account(row.workspace_id, agent) for agent in (0, row.agent_id)]
    if row.user:
        accounts += [Account(row.workspace_id, agent, row.channel, row.user) for agent in (0, row.agent_id)]
    if row.channel == "visitor":
        accounts.append(Account(row.workspace_id, row.agent_id, row.channel))
    book(accounts, limits_of(row, agent), spent)


def book(accounts: list[Account], limits: list[Limit], spent: Spent) -> None:
    day = timezone.now().date().isoformat()
    tokens, dollars = spent.tokens, spent.cost + spent.unpriced_tokens * UNKNOWN_PRICE
    sql.add(
        Spending, [{**account._asdict(), "day": day} for account in accounts], {"tokens": tokens, "dollars": dollars}
    )
    for limit in limits:
        if not limit.account.user:
            warn(limit, tokens, dollars)


def warn(limit: Limit, tokens: int, dollars: float) -> None:
    """Tell staff if the amounts that were just charged took the budget past a mark."""
    account, budget = limit.account, limit.budget
    all_tokens, all_dollars = account.used(budget)
    before, after = budget.share(all_tokens - tokens, all_dollars - dollars), budget.share(all_tokens, all_dollars)
    for mark, (event, news) in MARKS.items():
        if before < mark <= after:
            about = (
                Agent.objects.get(pk=account.agent) if account.agent else Workspace.objects.get(pk=account.workspace_id)
            )
            once = f"{account.channel} {budget} {budget.first_day(timezone.now().date())}"
            notify(about, event, f"{about}: {limit.whose} of {budget} {news}", path="/admin/budgets/", once=once)
