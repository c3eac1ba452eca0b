from django.urls import include, path, re_path
from django.views.generic import TemplateView
from rest_framework.routers import SimpleRouter

from builder.api import accounts, agents, audit, credentials, errors, releases, schema, services, steps, tools
from builder.models import Flow, HttpCallSet, OutputSet, Parser, PropertySet, RuleSet

router = SimpleRouter()
router.register("workspaces", credentials.WorkspaceViewSet)
router.register("connections", credentials.ConnectionViewSet)
router.register("secrets", credentials.SecretViewSet)
router.register("tool-services", services.ToolServiceViewSet)
router.register("api-keys", accounts.ApiKeyViewSet)
router.register("members", accounts.MemberViewSet)
router.register("invitations", accounts.InvitationViewSet)
router.register("audit-log", audit.AuditViewSet)
router.register("agents", agents.AgentViewSet)
router.register("packages", steps.PackageViewSet)
router.register("parsers", steps.viewset_for(Parser))
router.register("rule-sets", steps.viewset_for(RuleSet))
router.register("property-sets", steps.viewset_for(PropertySet))
router.register("langchain-tasks", steps.LangChainTaskViewSet)
router.register("http-call-sets", steps.viewset_for(HttpCallSet))
router.register("flows", steps.viewset_for(Flow))
router.register("output-sets", steps.viewset_for(OutputSet))
router.register("versions", releases.VersionViewSet)
router.register("deployments", releases.DeploymentViewSet)
router.register("jobs", releases.JobViewSet)

urlpatterns = [
    path("v1/", include(router.urls)),
    path("v1/apply/", releases.ApplyView.as_view()),
    path("v1/openapi-operations/", tools.OperationsView.as_view()),
    path("v1/agents/<slug:slug>/import-tools/", tools.ImportView.as_view()),
    path("schema/", schema.SchemaView.as_view(), name="api-schema"),
    path("schema/agent-file/", schema.agent_file_schema),
    path("docs/", TemplateView.as_view(template_name="api/docs.html"), name="api-docs"),
    path("docs/start.js", TemplateView.as_view(template_name="api/docs.js", content_type="text/javascript")),
    re_path("", errors.no_such_endpoint),
]
