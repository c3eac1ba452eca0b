"""What the home page says of the agents' work."""

from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest
from django.urls import reverse

from builder.admin.current import workspace_of
from builder.admin.site import site
from builder.models import Agent, Environment
from runtime import budgeting
from runtime.console import charts, feedback
from runtime.console.figures import PERIODS, Figures, counted


@site.at_home
def activity(request: HttpRequest) -> dict[str, Any]:
    workspace_id = workspace_of(request).pk
    talked_to = Agent.objects.within(workspace_id).filter(Exists(counted().filter(agent=OuterRef("pk"))))
    if not (agents := dict(talked_to.values_list("slug", "name"))):
        return {}
    figures = Figures(workspace_id, request.GET)
    if figures.agent:
        agents[figures.agent.slug] = figures.agent.name
    of_agent = {"agent": figures.agent.slug} if figures.agent else {}
    listed = {name: value for name, value in figures.wanted.items() if name != "period"}
    listed["since"] = min(figures.series).date()
    links = {
        "conversations": reverse("admin:runtime_conversation_changelist", query=listed),
        "errors": reverse("admin:runtime_conversation_changelist", query=listed | {"failed": "true"}),
        "thumbs": reverse("admin:feedback", query=of_agent),
    }
    shown = charts.shown(figures)
    return shown | {
        "charts": [chart | {"url": links.get(chart["key"])} for chart in shown["charts"]],
        "figures": figures,
        "periods": PERIODS,
        "agent_choices": agents,
        "environments": dict(Environment.choices),
        "bad_answers": feedback.to_handle(workspace_id).count(),
        "spent_budgets": [row for row in budgeting.usage(workspace_id) if row["share"] >= 1],
    }
