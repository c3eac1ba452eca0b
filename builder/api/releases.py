"""Versions, deployments, the pipeline's jobs, and `apply`."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer, extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from builder import pipeline
from builder.api.base import AgentField, ByAgentViewSet, Strict
from builder.api.parsers import AgentFileParser
from builder.api.schema import spec_body
from builder.caller import Caller
from builder.errors import Invalid, Problem
from builder.importers import reading
from builder.models import Agent, Deployment, Environment, Job, Version
from builder.spec.agent import AgentSpec
from builder.spec.short_form import ShortForm

ENVIRONMENT = OpenApiParameter("environment", enum=Environment.values)
SLUG = OpenApiParameter("slug", description="In place of the slug that the file gives or implies.")
AGENT_FILE = PolymorphicProxySerializer("AgentFile", [spec_body(ShortForm), spec_body(AgentSpec)], None)


class EnvironmentSerializer(Strict):
    environment = serializers.ChoiceField(
        Environment.values,
        default=Environment.PRODUCTION.value,
        error_messages={"invalid_choice": f"must be {' or '.join(Environment.values)}"},
    )


class ApplySerializer(EnvironmentSerializer):
    slug = serializers.CharField(default="", allow_blank=True)


class DeploySerializer(EnvironmentSerializer):
    version = serializers.IntegerField(default=None, allow_null=True, help_text="Its number. Default: the draft.")


class OutcomeSerializer(serializers.Serializer[Job]):
    slug = serializers.CharField(source="agent.slug")
    version = serializers.IntegerField(source="version.number")
    warnings = serializers.ListField(child=serializers.CharField())


def deploy(caller: Caller, agent: Agent, environment: str, version: int | None) -> Job:
    """Deploy the version with that number, or else the draft, and wait for it."""
    row = None if version is None else agent.versions.filter(number=version).first()
    if version is not None and not row:
        raise Invalid(Problem(("version",), f'"{agent}" has no version {version}'))
    return pipeline.wait(pipeline.deploy(caller, agent, environment, row))


class ApplyView(APIView):
    parser_classes = [AgentFileParser]

    @extend_schema(
        operation_id="apply",
        tags=["agents"],
        parameters=[ENVIRONMENT, SLUG],
        request={
            "application/json": AGENT_FILE,
            "application/yaml": AGENT_FILE,
            "application/zip": OpenApiTypes.BINARY,
        },
        responses=OutcomeSerializer,
    )
    def post(self, request: Request) -> Response:
        """Create or update an agent from an agent file or another product's export, deploy it and wait.

        An unchanged file makes no new version.
        """
        caller: Any = request.auth
        query = {key: value for key, value in request.query_params.items() if key != "workspace"}
        wanted = ApplySerializer(data=query).checked()
        content: Any = request.data or b"{}"
        job = reading.read(caller, content, wanted["slug"]).apply(caller, wanted["environment"])
        return Response(OutcomeSerializer(pipeline.wait(job)).data)


class VersionSerializer(serializers.ModelSerializer[Version]):
    agent = AgentField(read_only=True)

    class Meta:
        model = Version
        fields = ["id", "agent", "number", "author", "created_at"]


class VersionWithSpecSerializer(VersionSerializer):
    spec = serializers.DictField(source="data", help_text="The long form of its agent file, with every default.")

    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "spec"]


class VersionViewSet(ByAgentViewSet):
    """What was deployed. A version never changes."""

    queryset = Version.objects.select_related("agent").defer("data")

    def get_serializer_class(self) -> type[VersionSerializer]:
        return VersionSerializer if self.action == "list" else VersionWithSpecSerializer


class NewDeploymentSerializer(DeploySerializer):
    agent = AgentField()


class DeploymentSerializer(serializers.ModelSerializer[Deployment]):
    agent = AgentField(read_only=True)
    version = serializers.IntegerField(source="version.number")

    class Meta:
        model = Deployment
        fields = ["id", "agent", "environment", "version", "deployed_at"]


class CreatedDeploymentSerializer(DeploymentSerializer):
    warnings = serializers.SerializerMethodField()

    class Meta(DeploymentSerializer.Meta):
        fields = [*DeploymentSerializer.Meta.fields, "warnings"]

    def get_warnings(self, deployment: Deployment) -> list[str]:
        return list(self.context["job"].warnings)


class DeploymentViewSet(mixins.DestroyModelMixin, ByAgentViewSet):
    """The version that is live in each environment. Deleting one undeploys the agent there."""

    queryset = Deployment.objects.select_related("agent", "version").defer("version__data")
    serializer_class = DeploymentSerializer

    @extend_schema(request=NewDeploymentSerializer, responses={201: CreatedDeploymentSerializer})
    def create(self, request: Request) -> Response:
        """Deploy an agent's draft, or an earlier version, and wait for it."""
        wanted = NewDeploymentSerializer(data=request.data, context=self.get_serializer_context()).checked()
        job = deploy(self.caller, **wanted)
        deployment = self.get_queryset().get(agent=job.agent, environment=job.environment)
        return Response(CreatedDeploymentSerializer(deployment, context={"job": job}).data, 201)


class JobSerializer(serializers.ModelSerializer[Job]):
    agent = AgentField(read_only=True, allow_null=True)
    version = serializers.IntegerField(source="version.number", allow_null=True)
    stages = serializers.ListField(child=serializers.CharField())
    warnings = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Job
        fields = [
            "id", "status", "agent", "version", "environment", "stages", "stages_done", "warnings", "error",
            "created_at", "updated_at",
        ]  # fmt: skip


class JobViewSet(ByAgentViewSet):
    """Runs of the deploy pipeline, newest first."""

    queryset = Job.objects.select_related("agent", "version").defer("spec", "version__data")
    serializer_class = JobSerializer
