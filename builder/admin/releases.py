"""Versions and deployments. Both are only ever made by the pipeline."""

import re
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from unfold.widgets import UnfoldAdminSelectWidget

from builder.admin import changes, deploying, display
from builder.admin.base import HistoryAdmin, ScopedAdmin
from builder.admin.current import workspace_of
from builder.admin.forms.agents import environment_field
from builder.admin.forms.schemas import schema_of
from builder.admin.site import site
from builder.models import Agent, Deployment, Environment, Version
from builder.spec.agent import AgentSpec

VERSIONS_TO_COMPARE = 100


@admin.register(Version, site=site)
class VersionAdmin(HistoryAdmin):
    about = "Deploying a changed draft makes a version. It never changes, so you can always go back to it."
    when_empty = "Open an agent and press Deploy."
    list_display = ["version", "note", "live", "author", "made"]
    search_fields = ["agent__name", "author", "note"]
    linked_by = ("agent",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Version]:
        return super().get_queryset(request).select_related("agent").prefetch_related("deployments").defer("data")

    def version(self, version: Version) -> str:
        return f"{version.agent}, version {version.number}"

    @admin.display(description="Live in")
    def live(self, version: Version) -> str:
        return " and ".join(sorted(each.environment for each in version.deployments.all()))

    @admin.display(ordering="created_at")
    def made(self, version: Version) -> str:
        return display.ago(version.created_at)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        version = self.get_object(request, object_id)
        outline = {"schema": schema_of(AgentSpec), "value": version.data}
        context: dict[str, Any] = {"outline": outline, "live": self.live(version), "environments": Environment.values}
        others = version.agent.versions.exclude(pk=version.pk).defer("data")
        since = request.GET.get("since", "")
        if other := others.filter(
            number=int(since) if re.fullmatch("[0-9]{1,9}", since) else version.number - 1
        ).first():
            context |= {"other": other, "changes": changes.shown(other.spec, version.spec)}
        context["others"] = others[:VERSIONS_TO_COMPARE]
        return self.page(request, "admin/builder/version/page.html", version, **context)

    def get_urls(self) -> list[URLPattern]:
        own = [self.row_path("deploy", self.deploy, "POST"), self.row_path("download", self.download, "GET")]
        return [*own, *super().get_urls()]

    def deploy(self, request: HttpRequest, version: Version) -> HttpResponse:
        return deploying.deploy(request, version.agent, request.POST.get("environment", ""), version)

    def download(self, request: HttpRequest, version: Version) -> HttpResponse:
        return deploying.agent_file(version.spec, f"{version.agent.slug}-v{version.number}")


class NewDeploymentForm(forms.Form):
    agent = forms.ModelChoiceField(
        Agent.objects.none(),
        widget=AutocompleteSelect(Deployment._meta.get_field("agent"), site),
        help_text="Its current draft is deployed.",
    )
    environment = environment_field()


class DeploymentForm(forms.Form):
    version = forms.ModelChoiceField(
        Version.objects.none(), required=False, empty_label="The current draft", widget=UnfoldAdminSelectWidget
    )


@admin.register(Deployment, site=site)
class DeploymentAdmin(ScopedAdmin):
    about = "Which version of each agent is live: in production for your users, in test for trying things out."
    when_empty = "Open an agent and press Deploy."
    when_deleted = "The agent stops answering there. Its versions and conversations are kept."
    list_display = ["deployment", "agent_link", "version_link", "deployed"]
    list_filter = ["environment"]
    search_fields = ["agent__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Deployment]:
        return super().get_queryset(request).select_related("agent", "version__agent").defer("version__data")

    def deployment(self, deployment: Deployment) -> str:
        return f"{deployment.agent} in {deployment.environment}"

    @admin.display(description="Version")
    def version_link(self, deployment: Deployment) -> str:
        return display.link_to(deployment.version, f"Version {deployment.version.number}")

    @admin.display(ordering="deployed_at")
    def deployed(self, deployment: Deployment) -> str:
        return display.ago(deployment.deployed_at)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form: Any = NewDeploymentForm(request.POST or None)
        form.fields["agent"].queryset = Agent.objects.within(workspace_of(request).pk)
        if form.is_valid():
            return deploying.deploy(request, form.cleaned_data["agent"], form.cleaned_data["environment"])
        return self.page(request, "admin/form_page.html", title="Deploy an agent", form=form, submit="Deploy")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        live = self.get_object(request, object_id)
        if not self.has_change_permission(request):
            return redirect(display.url_of(live.version))
        form: Any = DeploymentForm(request.POST or None, initial={"version": live.version})
        form.fields["version"].queryset = live.agent.versions.defer("data")
        if form.is_valid():
            return deploying.deploy(request, live.agent, live.environment, form.cleaned_data["version"])
        title = self.deployment(live)
        return self.page(request, "admin/builder/deployment/page.html", live, title=title, form=form, submit="Deploy")
