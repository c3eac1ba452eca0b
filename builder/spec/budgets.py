"""How much models may be used."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from builder.spec.base import Numeric, Spec, labelled

PERIODS = {"daily": "day", "weekly": "week", "monthly": "month"}


def as_period(given: Any) -> str:
    word = str(given).strip().lower()
    return PERIODS.get(word, word)


class Budget(Spec):
    model_config = ConfigDict(title="Budget")
    tokens: Annotated[int | None, Numeric] = Field(None, ge=0, le=10**15, title="Tokens")
    dollars: Annotated[float | None, Numeric] = Field(None, ge=0, le=10**9, title="US dollars")
    per: Annotated[
        Literal["day", "week", "month"],
        BeforeValidator(as_period),
        labelled("Per", day="Day", week="Week", month="Month"),
    ] = "day"

    @model_validator(mode="after")
    def check_amount(self) -> Self:
        if self.tokens is None and self.dollars is None:
            raise ValueError("needs tokens or dollars")
        return self

    def __str__(self) -> str:
        amounts = [f"{self.tokens:,} tokens"] if self.tokens is not None else []
        amounts += [f"${self.dollars:,.2f}"] if self.dollars is not None else []
        return f"{' or '.join(amounts)} a {self.per}"

    def first_day(self, today: date) -> date:
        return today - timedelta({"day": 0, "week": today.weekday(), "month": today.day - 1}[self.per])

    def is_kept_by(self, other: Budget | None) -> bool:
        """Whether the other allows no more than this one. A shorter period would start afresh sooner."""
        periods = list(PERIODS.values())
        if not other or periods.index(other.per) < periods.index(self.per):
            return False
        pairs = ((self.tokens, other.tokens), (self.dollars, other.dollars))
        return all(theirs is not None and theirs <= own for own, theirs in pairs if own is not None)

    def share(self, tokens: int, dollars: float) -> float:
        """How much of it these amounts are. 1 is all."""
        pairs = ((tokens, self.tokens), (dollars, self.dollars))
        return max(used / most if most else 1 for used, most in pairs if most is not None)


class Budgets(Spec):
    """A workspace's. An agent has the same two."""

    budget: Budget | None = Field(
        None, title="Budget", description="For all agents together. Once it is spent, messages are refused."
    )
    user_budget: Budget | None = Field(None, title="Budget for each user")
