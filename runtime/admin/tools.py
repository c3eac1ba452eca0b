"""The page on which a builder tries a tool."""

import uuid
from contextlib import suppress
from typing import Any

import msgspec
from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from builder.admin import display, roles
from builder.admin.current import user_of
from builder.errors import Conflict, PlatformError
from builder.models import Step
from builder.roles import RoleDraft, key_of
from runtime.workbench.forms import ArgumentsForm, BoundForm
from runtime.workbench.trying import Bench


@roles.role_page("try")
def try_tool(request: HttpRequest, draft: RoleDraft) -> HttpResponse:
    bench = Bench(draft, request.GET.get("tool", ""))
    bound = BoundForm(request.POST or None, bench.bindings)
    context: dict[str, Any] = {"bench": bench, "bound": bound, "attempt": uuid.uuid4().hex}
    try:
        tool = bench.open(bound.values())
        form = ArgumentsForm(request.POST if "_run" in request.POST else None, tool.parameters)
        context |= {"form": form, "lead": tool.description}
        if form.is_valid() and bound.is_valid():
            if not bench.spec.reads:
                claim(request, draft, f"Ran the tool “{bench.name}” by hand ({request.POST['_run'][:32]}).")
            outcome = bench.run(tool, form.arguments(), bound.values())
            context |= {"outcome": outcome, "result": indented(outcome.result)}
    except PlatformError as error:
        context["trouble"] = error.message
    edit = display.role_url("tool", draft, tool=key_of(bench.spec.dump()) if bench.spec.mcp else bench.name)
    return roles.render(request, draft, "admin/builder/try.html", title=f"Try {bench.name}", edit=edit, **context)


@transaction.atomic
def claim(request: HttpRequest, draft: RoleDraft, news: str) -> None:
    """Notes a real run in the agent's history. `news` is unique to the form, so a reload cannot run it again."""
    Step.objects.select_for_update().get(pk=draft.task.pk)
    if LogEntry.objects.filter(user=user_of(request), change_message=news).exists():
        raise Conflict("This form was already sent, so the tool did not run again. Press the button to run it anew.")
    roles.log(request, draft, news)


def indented(text: str) -> str:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.format(text)
    return text
