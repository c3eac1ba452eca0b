"""A canary beside the live version."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from builder.admin import changes, display
from builder.admin.base import HistoryAdmin
from builder.admin.site import site
from builder.models import Canary
from runtime.evaluation import canaries
from runtime.evaluation.canaries import Side

FIGURES: dict[str, Callable[[Side], str]] = {
    "Conversations": lambda side: f"{side.conversations:,}",
    "Turns": lambda side: f"{side.turns:,}",
    "Failed": lambda side: f"{side.failures:,} ({side.failures / side.turns:.1%})",
    "Thumbs up": lambda side: f"{side.thumbs_up:,}",
    "Thumbs down": lambda side: f"{side.thumbs_down:,}",
    "Mean time of a turn": lambda side: f"{side.milliseconds / side.turns / 1000:.2f} s",
    "Tokens for a turn": lambda side: f"{side.tokens / side.turns:,.0f}",
    "Cost of a turn": lambda side: "Price unknown" if side.unpriced_tokens else f"${side.cost / side.turns:.4f}",
}


@admin.register(Canary, site=site)
class CanaryAdmin(HistoryAdmin):
    about = (
        "A canary is a new version that gets a share of production's conversations, so that you can compare the two."
    )
    when_empty = "Open an agent that is live, change it, and press Start a canary."
    list_display = ["canary", "state", "started"]
    linked_by = ("agent",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Canary]:
        return super().get_queryset(request).select_related("version__agent").defer("version__data")

    def canary(self, canary: Canary) -> str:
        return str(canary)

    def state(self, canary: Canary) -> str:
        return canary.outcome or display.badge("Running", "test")

    @admin.display(ordering="created_at")
    def started(self, canary: Canary) -> str:
        return display.ago(canary.created_at)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        canary = self.get_object(request, object_id)
        sides = canaries.sides(canary)
        rows = [
            (label, [shown(side) if side.turns else "None yet" for side in sides]) for label, shown in FIGURES.items()
        ]
        differences = changes.shown(canary.against.spec, canary.version.spec)
        return self.page(request, "admin/releases/canary.html", canary, rows=rows, changes=differences)
