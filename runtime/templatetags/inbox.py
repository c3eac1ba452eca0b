from typing import Any

from django import template
from django.db.models import QuerySet

from builder.models import Workspace
from runtime.models import Approval, FollowUp, SideEffect, Takeover

register = template.Library()


@register.simple_tag
def inbox_count(workspace: Workspace) -> int:
    waiting: list[QuerySet[Any]] = [Approval.for_staff(workspace.pk), SideEffect.unknown(workspace.pk)]
    waiting += [Takeover.waiting(workspace.pk), FollowUp.waiting(workspace.pk)]
    first, *others = (rows.order_by().values("created_at") for rows in waiting)
    return first.union(*others, all=True).count()
