"""What the pages for tools and members need of the runtime: trying a tool, and choices that only it knows."""

import uuid
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse

from builder.admin import display, roles
from builder.admin.current import caller_of, user_of
from builder.admin.forms.options import OPTIONS
from builder.admin.forms.tools import ToolForm
from builder.caller import BUILDERS_ONLY
from builder.errors import Conflict, PlatformError
from builder.models import Step
from builder.roles import RoleDraft, key_of
from runtime.admin import shown
from runtime.tools import local_servers
from runtime.workbench.forms import ArgumentsForm, BoundForm
lazy from runtime.workbench import servers
lazy from runtime.workbench.trying import Bench

OPTIONS["local_servers"] = lambda _: {"": "None"} | {name: name for name in local_servers.configured()}


@roles.role_page("try", BUILDERS_ONLY)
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
            context |= {"outcome": outcome, "result": shown.indented(outcome.result)}
    except PlatformError as error:
        context["trouble"] = error.message
    edit = display.role_url("tool", draft, tool=key_of(bench.spec.dump()) if bench.spec.mcp else bench.name)
    return roles.render(request, draft, "admin/builder/try.html", title=f"Try {bench.name}", edit=edit, **context)


@roles.role_page("server_tools", BUILDERS_ONLY)
def server_tools(request: HttpRequest, draft: RoleDraft) -> HttpResponse:
    """Takes the form of an MCP server as it stands, and saves nothing."""
    form = ToolForm(request, draft, "", "mcp")
    try:
        if not form.is_valid() or not form.tool:
            raise PlatformError(" ".join(str(cause) for causes in form.errors.values() for cause in causes))
        return JsonResponse({"tools": servers.offered_by(caller_of(request), form.tool)})
    except PlatformError as error:
        return JsonResponse(error.body(), status=error.status)


@transaction.atomic
def claim(request: HttpRequest, draft: RoleDraft, news: str) -> None:
    """Notes a real run in the agent's history. `news` is unique to the form, so a reload cannot run it again."""
    Step.objects.select_for_update().get(pk=draft.task.pk)
    if LogEntry.objects.filter(user=user_of(request), change_message=news).exists():
        raise Conflict("This form was already sent, so the tool did not run again. Press the button to run it anew.")
    roles.log(request, draft, news)
