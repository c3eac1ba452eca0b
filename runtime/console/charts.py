"""The figures in words, and as the bars of charts."""

import math
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from django.template.defaultfilters import date

from runtime.console.figures import HOUR, Figures, Sums
from runtime.models.usage import SECONDS

NOTHING = "\N{EN DASH}"


def amount(value: float) -> str:
    for size, suffix in ((10**9, "B"), (10**6, "M")):
        if value >= size:
            return f"{value / size:,.2f}".rstrip("0").rstrip(".") + suffix
    return f"{value:,.0f}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return NOTHING
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def dollars(value: float) -> str:
    """With as many places as it takes not to read as zero."""
    places = 2 if not 0 < value < 0.01 else 1 - math.floor(math.log10(value))
    return f"${value:,.{places}f}"


def cost(sums: Sums) -> str:
    if sums.known_cost is None:
        return "Unknown"
    return f"At least {dollars(sums.cost)}" if sums.unpriced_tokens else dollars(sums.known_cost)


def share(part: int, whole: int) -> str:
    return "under 0.1%" if 0 < part < whole / 1000 else f"{100 * part / whole:.1f}".removesuffix(".0") + "%"


class Measure(NamedTuple):
    title: str
    value: Callable[[Sums], float | None]
    """None where it is not known."""
    text: Callable[[Sums], str]
    scale: Callable[[float], str] = amount
    tone: str = ""


MEASURES = {
    "conversations": Measure("Conversations", lambda s: s.conversations, lambda s: amount(s.conversations)),
    "errors": Measure("Errors", lambda s: s.failures, lambda s: amount(s.failures), tone="danger"),
    "latency": Measure("Time to answer", lambda s: s.mean_ms or 0, lambda s: duration(s.mean_ms), duration),
    "tokens": Measure("Tokens", lambda s: s.tokens, lambda s: amount(s.tokens)),
    "cost": Measure("Cost", lambda s: s.known_cost, cost, dollars),
    "thumbs": Measure("Thumbs down", lambda s: s.thumbs_down, lambda s: amount(s.thumbs_down), tone="warning"),
}


def remarks(total: Sums) -> dict[str, str]:
    bound, unpriced = total.p95_within_seconds, total.unpriced_tokens
    usual = f"95% within {bound} s" if bound else f"over 5% took more than {SECONDS[-1]} s"
    return {
        "conversations": f"with {amount(total.turns)} turn{'s' * (total.turns != 1)}",
        "errors": f"{share(total.failures, total.turns)} of turns" if total.turns else "",
        "latency": f"on average; {usual}" if total.turns else "",
        "tokens": f"{amount(total.tokens / total.turns)} a turn" if total.turns else "",
        "cost": f"no price is known for {share(unpriced, total.tokens)} of tokens" if unpriced else "at list prices",
        "thumbs": f"and {amount(total.thumbs_up)} up",
    }


def ceiling(value: float) -> float:
    """The next round number."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * power >= value)


def label(figures: Figures, start: datetime) -> str:
    return date(start, "j M, H:i" if figures.period.step == HOUR else "j M")


def chart(figures: Figures, measure: Measure, labels: list[str]) -> dict[str, Any]:
    """Bars stand in a box that is 100 high, and 10 wide for each."""
    values = [measure.value(sums) for sums in figures.series.values()]
    highest = max(value or 0 for value in values)
    top, bars = ceiling(highest) if highest else 0, []
    for place, (value, when, sums) in enumerate(zip(values, labels, figures.series.values(), strict=True)):
        height = 100 if value is None else value and max(100 * value / top, 1.5)
        shape = {"x": 10 * place, "y": f"{100 - height:.1f}", "height": f"{height:.1f}"}
        bars.append(shape | {"text": f"{when}: {measure.text(sums)}", "unknown": value is None})
    return {
        "title": measure.title,
        "tone": measure.tone,
        "total": measure.text(figures.total),
        "top": measure.scale(top) if top else "",
        "highest": bars[values.index(highest)]["text"] if highest else "",
        "width": 10 * len(bars),
        "bars": bars,
    }


def shown(figures: Figures) -> dict[str, Any]:
    def cells(sums: Sums) -> list[tuple[str, str]]:
        return [(measure.title, measure.text(sums)) for measure in MEASURES.values()]

    labels, notes = [label(figures, start) for start in figures.series], remarks(figures.total)
    return {
        "charts": [chart(figures, each, labels) | {"key": key, "remark": notes[key]} for key, each in MEASURES.items()],
        "labels": labels,
        "steps": [(when, cells(sums)) for when, sums in zip(labels, figures.series.values(), strict=True)][::-1],
        "by_agent": [(slug, name, cells(sums)) for slug, name, sums in figures.agents],
    }
