"""A workspace's budgets and how much of them is used, for the admin and the API."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from builder import audit
from builder.api.base import View
from builder.api.schema import spec_body
from builder.caller import OWNERS_CHANGE, Caller
from builder.models import Deployment, Environment, Workspace
from builder.spec.budgets import Budget, Budgets
from runtime.turns.budgets import Account, of_workspace


def current(workspace_id: int) -> Budgets:
    return of_workspace(Workspace.objects.get(pk=workspace_id).budgets)


def change(caller: Caller, data: Any) -> None:
    caller.require("owner")
    budgets, workspace = Budgets.parse(data), Workspace.objects.get(pk=caller.workspace_id)
    Workspace.objects.filter(pk=workspace.pk).update(budgets=budgets.model_dump_json(exclude_defaults=True))
    detail = f"{budgets.budget or 'none'} in all; {budgets.user_budget or 'none'} for each user"
    audit.record(caller, "set the budgets of", workspace, detail)


def usage(workspace_id: int) -> list[dict[str, Any]]:
    """Of the workspace's budget, and of each that an agent has in production."""
    live = Deployment.objects.within(workspace_id).filter(environment=Environment.PRODUCTION)
    rows = live.values_list("agent_id", "agent__slug", "agent__name", "version__data__budget").order_by("agent__name")
    own = current(workspace_id).budget
    found = [used(Account(workspace_id), own) | {"agent": None, "name": "All agents"}] if own else []
    for agent_id, slug, name, budget in rows.filter(version__data__budget__has_key="per"):
        found.append(used(Account(workspace_id, agent_id), Budget.parse(budget)) | {"agent": slug, "name": name})
    return found


def used(account: Account, budget: Budget) -> dict[str, Any]:
    tokens, dollars = account.used(budget)
    return {"budget": budget, "tokens": tokens, "dollars": dollars, "share": budget.share(tokens, dollars)}


@extend_schema(tags=["workspaces"], responses=OpenApiTypes.OBJECT)
class BudgetsView(View):
    needs = OWNERS_CHANGE

    def get(self, request: Request) -> Response:
        """The workspace's `budget` and `user_budget`, and the `usage` of its own budget and of its agents'."""
        workspace_id = self.caller.workspace_id
        rows = [row | {"budget": row["budget"].model_dump()} for row in usage(workspace_id)]
        return Response(current(workspace_id).model_dump() | {"usage": rows})

    @extend_schema(request=spec_body(Budgets))
    def put(self, request: Request) -> Response:
        """Set the workspace's budgets. One that is left out is removed."""
        change(self.caller, {key: value for key, value in dict(request.data).items() if key != "usage"})
        return self.get(request)
