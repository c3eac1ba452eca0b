"""The pages for one tool and for one member of a LangChain task."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from builder.admin import display, vocabulary
from builder.admin.current import workspace_of
from builder.admin.forms.options import OPTIONS
from builder.admin.forms.roles import MemberForm, PartForm
from builder.admin.forms.tools import ToolForm
from builder.admin.forms.whitelist import KINDS_TO_ADD
from builder.admin.site import View, site
from builder.caller import Needs
from builder.models import Agent, LangChainTask
from builder.roles import RoleDraft, tasks_of
from builder.spec.tools import by_name


def role_page(
    name: str, needs: Needs | None = None
) -> Callable[[Callable[[HttpRequest, RoleDraft], HttpResponse]], View]:
    """Register a page about a task of the workspace, or about the member that `?member=` names."""

    def register(view: Callable[[HttpRequest, RoleDraft], HttpResponse]) -> View:
        @wraps(view)
        def for_role(request: HttpRequest, task_id: str) -> HttpResponse:
            draft = RoleDraft(site.get_model_admin(LangChainTask).get_object(request, task_id))  # type: ignore[arg-type]
            draft.member = request.GET.get("member", "")
            if draft.member and draft.member not in draft.members:
                raise Http404
            return view(request, draft)

        return site.route(f"tasks/<task_id>/{name}/", f"role_{name}", needs)(for_role)

    return register


def agent_of(draft: RoleDraft) -> Agent | None:
    return draft.task.package.agent if draft.task.package else None


def home_of(draft: RoleDraft) -> str:
    """The page that lists the role's tools."""
    if draft.member:
        return display.role_url("member", draft)
    agent = agent_of(draft)
    return display.url_of(agent if agent and tasks_of(agent).first() == draft.task else draft.task)


def render(request: HttpRequest, draft: RoleDraft, template: str, **context: Any) -> HttpResponse:
    owner = agent_of(draft) or draft.task
    shared = {"opts": owner._meta, "original": owner, "part_of": agent_of(draft), "back": home_of(draft)}
    return site.page(request, template, **shared | {"member": draft.member} | context)


def render_form(request: HttpRequest, form: PartForm, **context: Any) -> HttpResponse:
    fields = AdminForm(form, form.fieldsets, {}, model_admin=site.get_model_admin(LangChainTask))
    return render(request, form.draft, "admin/builder/part_form.html", adminform=fields, **context)


def log(request: HttpRequest, draft: RoleDraft, news: str) -> None:
    owner = agent_of(draft) or draft.task
    site.get_model_admin(type(owner)).log_change(request, owner, news)


def report(request: HttpRequest, draft: RoleDraft, news: str) -> None:
    log(request, draft, news)
    messages.success(request, news)


@role_page("tool")
def tool(request: HttpRequest, draft: RoleDraft) -> HttpResponse:
    key, kind = request.GET.get("tool", ""), request.GET.get("kind", "http")
    if kind not in KINDS_TO_ADD:
        raise Http404
    if "_remove" in request.POST:
        draft.remove_tool(key)
        report(request, draft, "The tool was removed.")
        return redirect(home_of(draft))
    form = ToolForm(request, draft, key, kind)
    if form.saves() and form.tool:
        report(request, draft, f"The tool “{form.tool.name}” was saved." if form.tool.name else "The tools were saved.")
        if "_try" not in request.POST:
            return redirect(home_of(draft))
        name = next(name for name, (spec, _) in by_name(draft.role.tools).items() if spec == form.tool)
        return redirect(display.role_url("try", draft, tool=name))
    names = vocabulary.of(agent_of(draft))
    title, about = KINDS_TO_ADD[form.kind]
    title = f"{title}: {draft.tool(key).get('name', '')}".removesuffix(": ") if key else f"Add a tool: {title}"
    return render_form(request, form, title=title, lead=about, vocabulary=names, removes=key and "tool", tries=True)


@role_page("member")
def member(request: HttpRequest, draft: RoleDraft) -> HttpResponse:
    back, is_new = home_of(RoleDraft(draft.task)), not draft.member
    if "_remove" in request.POST and not is_new:
        draft.remove_member()
        report(request, draft, "The member was removed.")
        return redirect(back)
    form = MemberForm(request, draft)
    if form.saves():
        report(request, draft, f"The member “{draft.member}” was saved.")
        return redirect(home_of(draft) if "_continue" in request.POST else back)
    names = vocabulary.of(agent_of(draft), draft)
    if is_new:
        names["mentions"] = ["agent:main", *(each for each in names["mentions"] if not each.startswith("tool:"))]
    context = {
        "title": "Add a member or a goal" if is_new else f"Member: {draft.data.get('title') or draft.member}",
        "lead": "The agent can hand the conversation to a member. A member whose tools have an order is a goal.",
        "removes": not is_new and "member",
    }
    return render_form(request, form, back=back, member="", vocabulary=names, continues=True, **context)


@site.route("options/<name>/", "options")
def options(request: HttpRequest, name: str) -> HttpResponse:
    """For a page that was opened before one of its choices was added."""
    if name not in OPTIONS:
        raise Http404
    return JsonResponse(OPTIONS[name](workspace_of(request).pk))
