from collections.abc import Sequence
from typing import Any

from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path

from builder import drafts, pipeline, releasing
from builder.admin import changes, deploying, display, overview, vocabulary
from builder.admin.base import ScopedAdmin
from builder.admin.current import caller_of
from builder.admin.forms.agents import AgentForm, NewAgentForm, UploadForm, first_task
from builder.admin.site import site
from builder.caller import BUILDERS_ONLY
from builder.errors import Conflict, PlatformError
from builder.importers import reading
from builder.models import Agent, Deployment, Environment


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"
    STATES: dict[str, tuple[str, dict[str, Any]]] = {
        "production": ("Live in production", {"deployments__environment": "production"}),
        "test": ("Live in test", {"deployments__environment": "test"}),
        "undeployed": ("Not deployed", {"is_deployed": False, "archived_at": None}),
        "archived": ("Archived", {"archived_at__isnull": False}),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, label) for state, (label, _) in self.STATES.items()]

    def choices(self, changelist: Any) -> Any:
        everything, *others = super().choices(changelist)
        return [{**everything, "display": "All but archived"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Agent]) -> QuerySet[Agent]:
        _, wanted = self.STATES.get(self.value() or "", ("", {"archived_at": None}))
        return queryset.alias(is_deployed=Exists(Deployment.objects.filter(agent=OuterRef("pk")))).filter(**wanted)


@admin.register(Agent, site=site)
class AgentAdmin(ScopedAdmin):
    about = "Editing an agent changes its draft. People talk to the version that you deployed."
    when_empty = "The wizard builds one from a few questions. Archived agents are under Filters."
    when_deleted = "Its steps, its versions and the API keys limited to it are deleted too."
    form = AgentForm
    list_display = ["name", "slug", "state", "access", "chat"]
    list_filter = [StateFilter]
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return display.with_state(super().get_queryset(request))

    def state(self, agent: Agent) -> str:
        return display.state_of(agent)

    def access(self, agent: Agent) -> str:
        return "Public" if agent.config.get("access") == "public" else "Private"

    def chat(self, agent: Agent) -> str:
        return display.chat_link(agent)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return AgentForm.fieldsets(obj) if obj else NewAgentForm.fieldsets()

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return type("Form", (AgentForm if obj else NewAgentForm,), {"request": request})

    def page_context(self, request: HttpRequest, row: Agent | None) -> dict[str, Any]:
        # A form that failed may have left its name on `row`, and the overview shows what is saved.
        saved = overview.of(self.get_object(request, str(row.pk))) if row else {}
        said = {str(message) for message in messages.get_messages(request)}  # A deploy gives the same warnings.
        saved["faults"] = [fault for fault in saved.get("faults", []) if fault not in said]
        task = first_task(row) if row else None
        names = vocabulary.of(row, task) if row else {}
        return {"show_save_and_continue": False, "vocabulary": names, "has_task": bool(task), **saved}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        form.store()

    def after_saving(self, row: Agent) -> str:
        return display.url_of(row)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().change_view(request, object_id, *args, **kwargs)
        if response.status_code == 302 and (target := request.POST.get("_deploy")):
            return deploying.deploy(request, self.get_object(request, object_id), target)
        if response.status_code == 302 and "_evaluate" in request.POST:
            return deploying.follow(request, pipeline.evaluate(caller_of(request), self.get_object(request, object_id)))
        return response

    def obstacles(self, request: HttpRequest, rows: Sequence[Agent]) -> list[str]:
        used = set(
            self.get_queryset(request)
            .filter(conversations__environment__in=Environment.values)
            .values_list("pk", flat=True)
            .distinct()
        )
        return [f"“{agent}” has conversations, so it can only be archived." for agent in rows if agent.pk in used]

    def get_urls(self) -> list[URLPattern]:
        return [
            path("upload/", site.admin_view(self.upload, needs=BUILDERS_ONLY), name="builder_agent_upload"),
            self.row_path("download", self.download, "GET"),
            self.row_path("changes", self.changes, "GET"),
            self.row_path("discard", self.discard, "POST"),
            self.row_path("rollback", self.roll_back, "POST"),
            self.row_path("promote", self.promote, "POST"),
            self.row_path("undeploy", self.undeploy, "POST"),
            self.row_path("duplicate", self.duplicate, "POST"),
            self.row_path("archive", self.archive, "POST"),
            self.row_path("restore", self.restore, "POST"),
            *super().get_urls(),
        ]

    def upload(self, request: HttpRequest) -> HttpResponse:
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            try:
                found = reading.read(caller := caller_of(request), form.content(), form.cleaned_data["slug"])
                return deploying.follow(request, found.apply(caller, form.cleaned_data["environment"]))
            except PlatformError as error:
                for line in error.message.splitlines():
                    form.add_error("file", line)
        lead = "The agent in the file is created and deployed. If you have one with its slug, the file replaces it."
        return self.page(
            request,
            "admin/form_page.html",
            title="Upload an agent file",
            form=form,
            lead=lead,
            submit="Upload and deploy",
        )

    def download(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        return deploying.agent_file(drafts.spec_of(agent), agent.slug)

    def changes(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        live, version = drafts.exported(agent, request.GET.get("environment"))
        title = f"What the draft changes in version {version.number}" if version else "What the draft changes"
        shown = changes.shown(live, drafts.spec_of(agent))
        return self.page(request, "admin/releases/draft_changes.html", agent, title=title, changes=shown)

    def discard(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        live, version = drafts.exported(agent, request.POST.get("environment"))
        if not version:
            raise Conflict(f'"{agent}" is not deployed, so there is no version to go back to.')
        return self.done(request, drafts.save(agent, live), f"The draft is the same as version {version.number} again.")

    def roll_back(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        environment = request.POST.get("environment", "")
        version = releasing.roll_back(caller_of(request), agent, environment, request.GET.get("seen", ""))
        messages.success(request, f"Rolled back. Version {version.number} is live in {environment}.")
        if not drafts.is_draft(agent, version.spec):
            messages.warning(request, "The draft stays as it was. Correct or discard it before you deploy again.")
        return redirect(display.url_of(agent))

    def promote(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        return deploying.follow(request, pipeline.promote(caller_of(request), agent))

    def undeploy(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        if (environment := request.POST.get("environment")) not in [e.environment for e in agent.deployments.all()]:
            messages.warning(request, "It was not deployed there.")
            return redirect(display.url_of(agent))
        agent.undeploy(str(environment))
        return self.done(request, agent, f"Undeployed from {environment}. Its conversations are kept.")

    def duplicate(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        return self.done(request, drafts.duplicate(agent), f"Copied from “{agent}”. The copy is not deployed yet.")

    def archive(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        agent.archive()
        return self.done(request, agent, "Archived and undeployed. Its conversations are kept.")

    def restore(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        agent.restore()
        return self.done(request, agent, "Restored. Deploy it to make it live again.")

    def done(self, request: HttpRequest, agent: Agent, news: str) -> HttpResponse:
        self.log_change(request, agent, news)
        messages.success(request, news)
        return redirect(display.url_of(agent))
