"""`/metrics`. All of it is read from the database, so every process on every node gives the same answer."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db.models import Func, IntegerField, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
lazy from prometheus_client import core, exposition

from builder import access, workers
from builder.errors import PlatformError, Unauthenticated
from builder.models import Workspace
from runtime import budgeting
from runtime.console import feedback, indexing
from runtime.console.figures import Sums, counted, summed
from runtime.models import Approval, FollowUp, SideEffect, Takeover
from runtime.turns import leases

LABELS = {"workspace": "workspace__slug", "agent": "agent__slug", "environment": "environment"}
COUNTERS = {
    "conversations": ("conversations", "Conversations, counted at their first message."),
    "turns": ("turns", "Turns that have ended."),
    "failed_turns": ("failures", "Turns that failed."),
    "tokens": ("tokens", "Tokens that models used."),
    "unpriced_tokens": ("unpriced_tokens", "Tokens of models whose price is not known."),
    "cost_dollars": ("cost", "The cost of the tokens whose price is known."),
}


class Collector:
    def __init__(self, workspaces: QuerySet[Workspace]) -> None:
        self.slugs = dict(workspaces.values_list("pk", "slug"))

    def collect(self) -> Iterator[core.Metric]:
        yield from self.totals()
        yield from self.at_present()
        yield self.budgets()

    def budgets(self) -> core.Metric:
        meaning = "How much of a budget is used; at 1, messages are refused. With no agent, it is the workspace's."
        gauge = core.GaugeMetricFamily("agentplatform_budget_used_ratio", meaning, labels=["workspace", "agent"])
        for pk, slug in self.slugs.items():
            for row in budgeting.usage(pk):
                gauge.add_metric([slug, row["agent"] or ""], row["share"])
        return gauge

    def totals(self) -> Iterator[core.Metric]:
        rows = summed(counted().filter(workspace__in=self.slugs), *LABELS.values())
        series = [([row[column] for column in LABELS.values()], Sums().add(row)) for row in rows]
        for name, (field, meaning) in COUNTERS.items():
            counter = core.CounterMetricFamily(f"agentplatform_{name}", meaning, labels=list(LABELS))
            for labels, sums in series:
                counter.add_metric(labels, getattr(sums, field))
            yield counter
        times = core.HistogramMetricFamily("agentplatform_turn_seconds", "How long turns took.", labels=list(LABELS))
        thumbs = core.GaugeMetricFamily("agentplatform_thumbs", "Users' ratings.", labels=[*LABELS, "rating"])
        for labels, sums in series:
            buckets = [(str(float(bound)), turns) for bound, turns in sums.within.items()]
            times.add_metric(labels, [*buckets, ("+Inf", sums.turns)], sums.milliseconds / 1000)
            thumbs.add_metric([*labels, "up"], sums.thumbs_up)
            thumbs.add_metric([*labels, "down"], sums.thumbs_down)
        yield from (times, thumbs)

    def at_present(self) -> Iterator[core.Metric]:
        running = leases.unfinished().filter(lease_until__lt=leases.PARKED)
        its: Any = OuterRef("pk")
        gauges = {
            "running_turns": ("Turns under way.", Counter(running.values_list("conversation__workspace", flat=True))),
            "waiting_approvals": ("Calls that wait for staff.", self.counts(Approval.for_staff(its))),
            "unknown_outcomes": ("Side effects that staff must check.", self.counts(SideEffect.unknown(its))),
            "waiting_takeovers": ("Users who wait for a person.", self.counts(Takeover.waiting(its))),
            "open_follow_ups": ("Users whom staff should get back to.", self.counts(FollowUp.waiting(its))),
            "bad_answers": ("Thumbs down that nobody has dealt with.", self.counts(feedback.to_handle(its))),
            "unindexed_conversations": (
                "Conversations that search is behind on.",
                Counter(indexing.behind().values_list("workspace", flat=True)),
            ),
        }
        for name, (meaning, counts) in gauges.items():
            gauge = core.GaugeMetricFamily(f"agentplatform_{name}", meaning, labels=["workspace"])
            for pk, slug in self.slugs.items():
                gauge.add_metric([slug], counts[pk])
            yield gauge
        yield core.GaugeMetricFamily("agentplatform_worker_up", "1 while a worker runs.", workers.is_alive())

    def counts(self, rows: QuerySet[Any]) -> Counter[int]:
        """By workspace, in one query. `rows` are those of the outer query's workspace."""
        count = rows.order_by().values(count=Func("pk", function="COUNT", output_field=IntegerField()))
        return Counter(dict(Workspace.objects.filter(pk__in=self.slugs).values_list("pk", Subquery(count))))


def open_to(request: HttpRequest) -> QuerySet[Workspace]:
    """All for the installation's token, or else the one of an API key or a member who may read it."""
    token = settings.METRICS_TOKEN
    if token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return Workspace.objects.all()
    caller = access.key_holder(request)
    if not caller and request.user.is_authenticated:
        caller = access.member(request, request.user)
    if not caller:
        raise Unauthenticated("Send an API key, or AGENTPLATFORM_METRICS_TOKEN, as `Authorization: Bearer KEY`.")
    caller.require("viewer")
    return Workspace.objects.filter(pk=caller.workspace_id)


@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    try:
        collector = Collector(open_to(request))
    except PlatformError as error:
        return JsonResponse(error.body(), status=error.status)
    encode, content_type = exposition.choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(collector), content_type=content_type, headers={"Cache-Control": "no-store"})
